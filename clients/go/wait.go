package worldgate

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// Sleep pauses the run, which holds no worker meanwhile.
func (s *Step) Sleep(name string, duration time.Duration) error {
	return s.sleep(name, waitFor(duration))
}

// SleepUntil pauses the run until a time on the gateway's clock.
func (s *Step) SleepUntil(name string, when time.Time) error {
	return s.sleep(name, &pb.WaitCreated{Automatic: true, Due: &pb.WaitCreated_ResumeAt{ResumeAt: dueAt(when)}})
}

func (s *Step) sleep(name string, wait *pb.WaitCreated) error {
	key, err := s.x.key("sleep", name)
	if err == nil {
		s.x.wait("sleep:"+key, wait)
	}
	return err
}

// WaitForEvent returns the next event of this name from [Run.SendEvent]. Events that come early are
// kept, in order. With a [Timeout], the error can be [ErrWaitTimeout].
func WaitForEvent[T any](step *Step, name string, timeout ...Timeout) (T, error) {
	x := step.x
	if name == "" {
		return *new(T), errors.New("worldgate: an event needs a name, since none can be sent without one")
	}
	key, err := x.key("event", name)
	if err != nil {
		return *new(T), err
	}
	wait := waitAtMost(timeout)
	wait.Awaits = &pb.WaitCreated_EventName{EventName: name}
	return received[T]("event", name, x.wait("event:"+key, wait, x.payloads(inbox, name)))
}

func received[T any](family, name string, outcome *pb.Event) (value T, err error) {
	if outcome.GetWaitCompleted() != nil {
		err = ErrWaitTimeout
	} else {
		value, err = decode[T](outcome.Payload)
	}
	if err != nil {
		err = fmt.Errorf("the %s %q: %w", family, name, err)
	}
	return value, err
}

func waitFor(duration time.Duration) *pb.WaitCreated {
	return &pb.WaitCreated{Automatic: true, Due: &pb.WaitCreated_Delay{Delay: durationpb.New(max(0, duration))}}
}

func waitAtMost(timeout []Timeout) *pb.WaitCreated {
	if len(timeout) == 0 {
		return &pb.WaitCreated{Automatic: true}
	}
	return waitFor(time.Duration(option[Timeout](timeout)))
}

// abandon drops a wait's timer. The end of a run does so too, and in a way that a retry can undo.
func (x *execution) abandon(id string) {
	if !x.over {
		x.emit(id, &pb.Event{Body: &pb.Event_WaitCompleted{WaitCompleted: &pb.WaitCompleted{Abandoned: true}}})
	}
}

// wait blocks until the wait completes or one of the other boxes has an outcome.
func (x *execution) wait(id string, wait *pb.WaitCreated, others ...*mailbox) *pb.Event {
	op := x.ask(kindWait, suffixed(id))
	x.later(func() {
		switch waiting := len(op.waiters) > 0; {
		case waiting && op.slot == 0:
			x.emit(op.id, &pb.Event{Body: &pb.Event_WaitCreated{WaitCreated: wait}})
		case waiting && op.unfulfilled:
			x.mismatch = fmt.Sprintf("the code needs the wait %q, which the log has abandoned", op.id)
		}
	})
	defer x.later(func() {
		if op.slot != 0 && op.ended == 0 {
			x.abandon(op.id)
		}
	})
	return x.await(append(others, &op.mailbox)...)
}
