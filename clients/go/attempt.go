package worldgate

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
	"worldgate.invalid/worldgate/internal/tracing"
)

// StepInfo describes the attempt of a step that is running.
type StepInfo struct {
	RunID string
	Name  string
	// Attempt counts from 1.
	Attempt int
	// IdempotencyKey stands for this use of this name in this branch: in every attempt, and after a retry of the run.
	IdempotencyKey string

	client    *Client
	lease     string
	startedAt int64
}

type stepInfoKey struct{}

// CurrentStep describes the step whose body got this context. Outside a step it is the zero StepInfo.
func CurrentStep(ctx context.Context) StepInfo {
	info, _ := ctx.Value(stepInfoKey{}).(StepInfo)
	return info
}

type attemptResult struct {
	op      *operation
	payload *pb.Payload
	err     error
}

// startDue puts the start of each step that needs an attempt into the outbox.
func (h *holder) startDue() {
	x, due := h.x, h.x.due
	x.due = nil
	planned := map[*operation]bool{}
	for _, op := range due {
		call := op.call
		if call == nil || op.ended != 0 || op.backingOff || op.child || planned[op] || h.running[op] {
			continue
		}
		planned[op] = true
		switch {
		case call.refused != nil:
			h.start(op, &pb.StepCreated{StepName: call.name}, nil)
			h.fail(op, call.refused)
		case call.child != nil:
			h.start(op, &pb.StepCreated{StepName: call.name, Child: call.child}, call.input)
		case op.running && !call.retry.allows(op.attempt-op.forgiven+1):
			h.fail(op, fmt.Errorf("attempt %d, the last, was cut short because its worker crashed or stopped", op.attempt))
		case h.worker.taking.Err() != nil:
			h.postponed = true
		default:
			h.start(op, &pb.StepCreated{StepName: call.name}, nil)
			h.starting = append(h.starting, op)
		}
	}
}

func (h *holder) start(op *operation, created *pb.StepCreated, input *pb.Payload) {
	started := &pb.StepStarted{}
	if op.slot == 0 {
		started.CreateIfMissing = created
	}
	h.x.emit(op.id, &pb.Event{Payload: input, Body: &pb.Event_StepStarted{StepStarted: started}})
}

func (h *holder) fail(op *operation, err error) {
	h.x.emit(op.id, &pb.Event{Payload: encodeFailure(err, h.x.info), Body: &pb.Event_StepFailed{StepFailed: &pb.StepFailed{}}})
}

// launch runs the bodies of the steps whose start has been committed.
func (h *holder) launch() {
	for _, op := range h.starting {
		if h.ctx.Err() == nil {
			h.attempt(op)
		}
	}
	h.starting = nil
}

func (h *holder) attempt(op *operation) {
	call := op.call
	wanted, stop := context.WithCancel(context.WithValue(h.ctx, stepInfoKey{}, StepInfo{
		RunID: h.x.runID, Name: call.name, Attempt: int(op.attempt), IdempotencyKey: h.x.digest("step:" + op.key),
		client: h.worker.client, lease: h.token, startedAt: op.startedAt,
	}))
	h.running[op] = true
	call.stop = func() {
		stop()
		call.stop = nil
		delete(h.running, op)
	}
	var payload *pb.Payload
	report := func(payload *pb.Payload, err error) {
		select {
		case h.results <- attemptResult{op, payload, err}:
		case <-wanted.Done():
		}
	}
	runID, number := h.x.runID, int(op.attempt)
	h.worker.bodies.Go(func() {
		ctx, inTime := wanted, func() bool { return true }
		if call.timeout > 0 {
			// The attempt fails on time, even if its body takes no notice.
			late := fmt.Errorf("the step timed out after %v", call.timeout)
			limited, cancel := context.WithDeadlineCause(wanted, time.Now().Add(call.timeout), late)
			defer cancel()
			disarm := context.AfterFunc(limited, func() { report(nil, late) })
			ctx, inTime = limited, func() bool { return limited.Err() == nil && disarm() }
		}
		ctx, span := tracing.Step(ctx, runID, call.name, op.id, number)
		guard(func() (err error) {
			payload, err = call.body(ctx)
			return err
		}, func(err error) {
			span.End(err)
			if inTime() {
				report(payload, err)
			}
		})
	})
}

// record puts the end of an attempt into the outbox.
func (h *holder) record(result attemptResult) {
	x, op := h.x, result.op
	if !h.running[op] {
		return
	}
	op.call.stop()
	spent := op.attempt - op.forgiven
	switch retry := op.call.retry; {
	case result.err == nil:
		x.emit(op.id, &pb.Event{Payload: result.payload, Body: &pb.Event_StepCompleted{StepCompleted: &pb.StepCompleted{}}})
	case isFatal(result.err) || !retry.allows(spent+1):
		h.fail(op, result.err)
	default:
		delay := retry.delayAfter(spent)
		h.worker.log.Warn("A step failed and will be retried", "run", x.runID, "step", op.id, "delay", delay, "error", describe(result.err).Message)
		retrying := &pb.StepRetrying{NextAttempt: &pb.StepRetrying_Delay{Delay: durationpb.New(delay)}}
		x.emit(op.id, &pb.Event{Payload: encodeFailure(result.err, x.info), Body: &pb.Event_StepRetrying{StepRetrying: retrying}})
		x.emit(backoffID(op), &pb.Event{Body: &pb.Event_WaitCreated{WaitCreated: waitFor(delay)}})
		return
	}
	// Nothing else can come first, so the code need not wait for the commit, which then starts its next step too.
	if x.waiting == 1 {
		outcome := x.outbox[len(x.outbox)-1]
		x.reach(outcome, x.length+1)
		x.handOver(op.waiters[0], outcome)
	}
}
