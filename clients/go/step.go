package worldgate

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// A Step is how a workflow's code reaches its run. Each operation has a name of up to 256 bytes, under
// which its outcome is recorded. A name that is used again counts its uses, so loops need no care.
type Step struct{ x *execution }

// RunID is the ID of the run.
func (s *Step) RunID() string { return s.x.runID }

// Do runs body as a step, unless its result is recorded already. Errors and panics are retried as
// [Retry] says, except those marked [Fatal]; the last comes back as a [*StepFailedError]. The result
// passes through JSON, on the first run as on a replay.
//
// The body's context ends when the run or the branch is cancelled, the [Timeout] passes, or the worker
// loses the run. [CurrentStep] and [StreamWriter] take it.
func Do[T any](step *Step, name string, body func(ctx context.Context) (T, error), options ...StepOption) (T, error) {
	x := step.x
	op, err := x.askStep(name)
	if err != nil {
		return *new(T), err
	}
	call := &stepCall{name: name, retry: option[Retry](options), timeout: time.Duration(option[Timeout](options))}
	call.body = func(ctx context.Context) (*pb.Payload, error) {
		value, err := body(ctx)
		if err != nil {
			return nil, err
		}
		payload, err := encode(value, x.info)
		if err == nil {
			_, err = decode[T](payload)
		}
		return payload, Fatal(err)
	}
	payload, err := x.awaitStep(op, call)
	if err != nil {
		return *new(T), err
	}
	value, err := decode[T](payload)
	if err != nil {
		x.halt("the recorded result of the step %q does not fit its type: %v", op.id, err)
	}
	return value, nil
}

// Run is [Do] for a body without a result.
func (s *Step) Run(name string, body func(ctx context.Context) error, options ...StepOption) error {
	_, err := Do(s, name, func(ctx context.Context) (any, error) { return nil, body(ctx) }, options...)
	return err
}

// A stepCall is a step that the code is waiting for.
type stepCall struct {
	name    string
	body    func(context.Context) (*pb.Payload, error)
	retry   Retry
	timeout time.Duration
	// Set while an attempt runs.
	stop func()

	child *pb.ChildRun
	input *pb.Payload
	// Why the child cannot be started.
	refused error
}

func (x *execution) askStep(name string) (*operation, error) {
	key, err := x.key("step", name)
	if err != nil {
		return nil, err
	}
	op := x.ask(kindStep, suffixed(key))
	op.key = key
	return op, nil
}

func (x *execution) awaitStep(op *operation, call *stepCall) (*pb.Payload, error) {
	if op.ended == 0 {
		if op.slot != 0 && op.child != (call.child != nil) {
			x.halt("the step %q is a child run in only one of the log and the code", op.id)
		}
		op.call = call
		x.due = append(x.due, op)
		defer x.leaveStep(op)
	}
	outcome := x.await(&op.mailbox)
	if outcome.GetStepFailed() != nil {
		return nil, &StepFailedError{Step: call.name, Failure: decodeFailure(outcome.Payload), id: op.id}
	}
	return outcome.Payload, nil
}

func (x *execution) leaveStep(op *operation) {
	if op.call.stop != nil {
		op.call.stop()
	}
	op.call = nil
	x.later(func() {
		if op.backingOff && op.ended == 0 {
			x.abandon(backoffID(op))
		}
	})
}

func backoffID(op *operation) string { return fmt.Sprintf("%s%s:%d", backoffPrefix, op.id, op.attempt) }

// Now is the gateway's time when the run first got here. It is recorded as a step.
func (s *Step) Now() (time.Time, error) {
	milliseconds, err := Do(s, "$now", func(ctx context.Context) (int64, error) {
		return CurrentStep(ctx).startedAt, nil
	}, Retry{Attempts: math.MaxInt})
	return time.UnixMilli(milliseconds).UTC(), err
}

// Random is a number in [0, 1) that is the same on every replay. It is no secret.
func (s *Step) Random() float64 {
	bits, _ := strconv.ParseUint(s.draw("random")[:13], 16, 64)
	return float64(bits) / (1 << 52)
}

// UUID is a version 4 UUID that is the same on every replay. It is no secret.
func (s *Step) UUID() string {
	id, _ := hex.DecodeString(s.draw("uuid"))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (s *Step) draw(family string) string {
	key, err := s.x.key(family, "")
	if err != nil {
		panic(err)
	}
	return s.x.digest(family + ":" + key)
}

// SetAttributes sets some of the run's attributes and deletes others. Going over the gateway's limits
// for attributes fails the run.
func (s *Step) SetAttributes(set Attributes, deleted ...string) error {
	x := s.x
	key, err := x.key("attr", "")
	if err != nil {
		return err
	}
	op, changes := x.ask(kindAttributes, suffixed("attr:"+key)), attributeChanges(set, deleted)
	x.later(func() {
		if op.slot == 0 {
			x.emit(op.id, &pb.Event{Body: &pb.Event_AttrSet{AttrSet: &pb.AttrSet{Changes: changes}}})
		}
	})
	return nil
}

func attributeChanges(set Attributes, deleted []string) (changes []*pb.AttributeChange) {
	for _, key := range deleted {
		changes = append(changes, &pb.AttributeChange{Key: key})
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		changes = append(changes, &pb.AttributeChange{Key: key, Value: new(set[key])})
	}
	return changes
}
