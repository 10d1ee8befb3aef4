package exchange

import (
	"context"
	"runtime"
	"sync"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// What a call adds to its request, method name and trace context on the wire, at most.
const framing = 32

// A frame leaves after this many yields that bring no new call, or once it has this many calls.
const calmYields, fullFrame = 8, 32

// A session is the life of one stream.
type session struct {
	ctx   context.Context
	end   context.CancelCauseFunc
	open  chan struct{}
	limit uint64 // bytes in a message; set before open is closed
	work  chan struct{}

	mu      sync.Mutex
	lastID  uint64
	replies map[uint64]chan *pb.Reply
	calls   []*pb.Call
	cancels []uint64
}

func newSession(parent context.Context) *session {
	ctx, end := context.WithCancelCause(parent)
	return &session{
		ctx: ctx, end: end, open: make(chan struct{}), work: make(chan struct{}, 1),
		replies: map[uint64]chan *pb.Reply{},
	}
}

func (s *session) await(ctx context.Context) error {
	select {
	case <-s.open:
		return ctx.Err()
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *session) call(ctx context.Context, call *pb.Call) (*pb.Reply, error) {
	if err := s.await(ctx); err != nil {
		return nil, err
	}
	// Sent as it is, it would break the stream for every other call too.
	if size := wireSize(call); uint64(size) > s.limit {
		return nil, TooLarge("request", size, "max_request_bytes", s.limit)
	}
	replied := make(chan *pb.Reply, 1)
	s.post(func() {
		s.lastID++
		call.Id = s.lastID
		s.replies[call.Id] = replied
		s.calls = append(s.calls, call)
	})
	select {
	case reply := <-replied:
		return reply, nil
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	case <-ctx.Done():
		s.post(func() {
			delete(s.replies, call.Id)
			s.cancels = append(s.cancels, call.Id)
		})
		return nil, ctx.Err()
	}
}

func wireSize(call *pb.Call) int {
	return len(call.Request) + len(call.Method) + len(call.Traceparent) + framing
}

func (s *session) post(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	select {
	case s.work <- struct{}{}:
	default:
	}
}

func (s *session) take(id uint64) chan *pb.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	replied := s.replies[id]
	delete(s.replies, id)
	return replied
}

// send writes whatever has gathered since its last write, so batches form only under load. A failed
// write shows up in receive, with its cause.
func (s *session) send(stream pb.ExchangeService_ExchangeClient) {
	for {
		select {
		case <-s.work:
		case <-s.ctx.Done():
			return
		}
		for batch := s.gather(); batch != nil; batch = s.gather() {
			if stream.Send(batch) != nil {
				return
			}
		}
	}
}

// gather yields for as long as that brings in more calls, since a frame costs the gateway as much as
// several calls do.
func (s *session) gather() *pb.ExchangeRequest {
	for seen, calm := 0, 0; calm < calmYields && seen < fullFrame; calm++ {
		runtime.Gosched()
		s.mu.Lock()
		if len(s.calls) > seen {
			seen, calm = len(s.calls), 0
		}
		s.mu.Unlock()
	}
	return s.nextBatch()
}

func (s *session) nextBatch() *pb.ExchangeRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, size := 0, 0
	for _, call := range s.calls {
		if size += wireSize(call); uint64(size) > s.limit {
			break
		}
		count++
	}
	if count == 0 && len(s.cancels) == 0 {
		return nil
	}
	batch := &pb.ExchangeRequest{Calls: s.calls[:count]}
	s.calls = append([]*pb.Call(nil), s.calls[count:]...)
	// A cancel must not overtake its call, and should not lag behind a later one.
	if len(s.calls) == 0 && (count == 0 || uint64(size+framing*len(s.cancels)) <= s.limit) {
		batch.Cancels, s.cancels = s.cancels, nil
	}
	return batch
}

func (s *session) receive(stream pb.ExchangeService_ExchangeClient) error {
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, reply := range response.Replies {
			if replied := s.take(reply.Id); replied != nil {
				replied <- reply
			}
		}
	}
}
