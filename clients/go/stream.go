package worldgate

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// StreamWriter writes to a stream of the run, from a step's body with its context. Each Write is one
// chunk, stored when it returns. Close tells readers that the stream has ended. Chunks of an attempt that
// failed stay in the stream.
func StreamWriter(ctx context.Context, name string) io.WriteCloser {
	return streamWriter{ctx, CurrentStep(ctx), name}
}

type streamWriter struct {
	ctx  context.Context
	step StepInfo
	name string
}

var errOutsideStep = errors.New("worldgate: a stream is written with the context of a step's body")

func (w streamWriter) Write(chunk []byte) (int, error) {
	if w.step.client == nil {
		return 0, errOutsideStep
	}
	request := &pb.WriteChunkRequest{RunId: w.step.RunID, Name: w.name, Chunk: chunk, LeaseToken: w.step.lease}
	if _, err := w.step.client.streams.WriteChunk(w.ctx, request); err != nil {
		return 0, err
	}
	return len(chunk), nil
}

func (w streamWriter) Close() error {
	if w.step.client == nil {
		return errOutsideStep
	}
	_, err := w.step.client.streams.CloseStream(w.ctx, &pb.CloseStreamRequest{RunId: w.step.RunID, Name: w.name, LeaseToken: w.step.lease})
	return err
}

// Stream yields the chunks of a stream from the index start, as they are written, until the stream is
// closed or the run ends. A negative start counts back from the end. An error ends the sequence.
func (r *Run[O]) Stream(ctx context.Context, name string, start int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for next := start; ; {
			page, err := r.client.streams.GetChunks(ctx, &pb.GetChunksRequest{
				RunId: r.ID, Name: name, StartIndex: next, Limit: maxPage, Wait: durationpb.New(longPoll), EndWithRun: true,
			})
			if err != nil {
				yield(nil, err)
				return
			}
			for _, chunk := range page.Chunks {
				if !yield(chunk.Data, nil) {
					return
				}
			}
			if page.Done && !page.HasMore {
				return
			}
			next = page.NextIndex
		}
	}
}
