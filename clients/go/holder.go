package worldgate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
	"worldgate.invalid/worldgate/internal/tracing"
)

const (
	mismatchDelay = 10 * time.Second
	// A step that takes longer gets a poll beside it, which brings a cancellation.
	slowStep = 100 * time.Millisecond
)

var (
	errSuspended = errors.New("the run is waiting")
	errMismatch  = errors.New("the code does not fit the log")
)

// A holder drives a run's execution for as long as the worker has its lease.
type holder struct {
	*lease
	x *execution
	// The lease's context, in the run's trace.
	ctx context.Context

	// Steps whose start is in the outbox.
	starting []*operation
	running  map[*operation]bool
	results  chan attemptResult
	// A step is held back because the worker is draining.
	postponed bool
	// Set while a poll is open.
	polled chan pollResult
}

type pollResult struct {
	events []*pb.Event
	err    error
}

func holdRun(l *lease) {
	defer l.release()
	h := &holder{lease: l, ctx: l.ctx, running: map[*operation]bool{}, results: make(chan attemptResult)}
	w, runID := l.worker, l.delivery.Message.RunId
	err := h.load()
	if err == nil {
		h.ctx = tracing.Resume(l.ctx, h.x.created.GetRunCreated().Traceparent)
		err = h.drive()
	}
	if err == errSuspended {
		w.suspended.put(h.x)
		return
	}
	l.end(err)
	if h.x != nil {
		h.x.close()
	}
	switch {
	case err == nil || errors.Is(err, ErrRunNotFound):
	case errors.Is(err, ErrLeaseLost) || errors.Is(context.Cause(l.ctx), ErrLeaseLost):
		w.log.Debug("The run was cancelled or went to another worker", "run", runID)
	case errors.Is(err, ErrRunFinished):
		w.report("Cannot acknowledge a finished run", w.ack(w.parting, l), "run", runID)
	case err == errMismatch:
		reason := clip("The workflow's code cannot continue this run: "+h.x.mismatch, maxErrorBytes)
		w.log.Error(reason, "run", runID)
		l.handBack(mismatchDelay, reason)
	case err == errStopped || w.working.Err() != nil:
		l.handBack(0, "")
	default:
		w.report("Cannot go on with a run", err, "run", runID)
		w.report("Cannot retry a run", l.retry(w.parting, &pb.RetryRequest{Error: describe(err).Message}), "run", runID)
	}
}

// load brings a suspended execution up to date, or makes a new one.
func (h *holder) load() error {
	w, delivery := h.worker, h.delivery
	info, err := w.client.caller.Info(h.ctx)
	if err != nil {
		return err
	}
	if h.x = w.suspended.take(delivery.Message.RunId); h.x != nil {
		if fits, err := h.update(); fits || err != nil {
			return err
		}
		h.x.close()
	}
	h.x = newExecution(delivery.Message.RunId, info, w.client.namespace, w.log)
	if err := h.catchUp(delivery.Events, max(1, delivery.EventCount)); err != nil {
		return err
	}
	h.x.begin(w.workflows[h.x.created.GetRunCreated().WorkflowName])
	return nil
}

// update takes a suspended execution through the new events, and says whether it can go on. It cannot if
// the run was retried, or was deleted and has left its ID to another.
func (h *holder) update() (bool, error) {
	x, events := h.x, h.delivery.Events
	if len(events) == 0 {
		// The input was too large for the delivery.
		response, err := h.worker.client.events.GetEvent(h.ctx, &pb.GetEventRequest{RunId: x.runID, Slot: 1, OmitPayloads: true})
		if err != nil {
			return false, err
		}
		events = append(events, response.Event)
	}
	if !proto.Equal(x.created.CreatedAt, events[0].CreatedAt) || x.length > h.delivery.EventCount {
		return false, nil
	}
	retries := x.retries
	err := h.catchUp(events, h.delivery.EventCount)
	return x.retries == retries, err
}

// catchUp takes in the events, and reads what they lack of a log of this length.
func (h *holder) catchUp(events []*pb.Event, length uint32) error {
	x := h.x
	for x.take(events); x.length < length; x.take(events) {
		// What follows length may be the attempts of a worker that has taken over.
		page := &pb.Page{Cursor: strconv.Itoa(int(x.length)), Limit: min(length-x.length, maxPage)}
		response, err := h.worker.client.events.ListEvents(h.ctx, &pb.ListEventsRequest{RunId: x.runID, Page: page})
		if err != nil {
			return err
		}
		if events = response.Events; len(events) == 0 && !response.Page.GetHasMore() {
			return ErrRunNotFound
		}
	}
	return nil
}

// drive returns nil when it has finished the run, and else why it stopped.
func (h *holder) drive() error {
	x := h.x
	if !x.started {
		x.emit("", &pb.Event{Body: &pb.Event_RunStarted{RunStarted: &pb.RunStarted{}}})
	}
	for retries := x.retries; !x.finished && x.retries == retries; {
		if h.ctx.Err() != nil {
			return context.Cause(h.ctx)
		}
		x.advance()
		if x.plan(); x.mismatch != "" {
			return h.keepResults()
		}
		h.startDue()
		if x.over {
			h.end(x.output, x.failure)
		}
		busy := len(h.running) > 0 || len(h.starting) > 0 || slices.ContainsFunc(x.outbox, h.awaited)
		var err error
		switch {
		case x.over:
			return h.commit(true)
		case !busy && !h.postponed:
			if err = h.commit(true); err == nil {
				return errSuspended
			}
		case len(x.outbox) > 0:
			if err = h.commit(false); err == nil {
				h.launch()
			}
		case !busy:
			err = errStopped
		default:
			err = h.listen()
		}
		if err != nil && err != errAmended {
			return err
		}
	}
	return ErrRunFinished
}

// keepResults commits the result, if any, that the code saw before it turned out not to fit.
func (h *holder) keepResults() error {
	h.x.outbox = slices.DeleteFunc(h.x.outbox, func(event *pb.Event) bool { return !isResult(event) })
	if len(h.x.outbox) > 0 {
		if err := h.commit(false); err != nil {
			return err
		}
	}
	return errMismatch
}

func isResult(event *pb.Event) bool {
	return event.GetStepCompleted() != nil || event.GetStepFailed() != nil
}

// awaited says whether the code can go on as soon as this event is committed.
func (h *holder) awaited(event *pb.Event) bool {
	return event.GetHookCreated() != nil || isResult(event) && h.x.operation(address{kindStep, event.CorrelationId}).call != nil
}

func (h *holder) end(output *pb.Payload, failure error) {
	event := &pb.Event{Payload: output, Body: &pb.Event_RunCompleted{RunCompleted: &pb.RunCompleted{}}}
	if failure != nil {
		stepID := failedStep(failure)
		failed := &pb.RunFailed{StepId: stepID, ReactionSlot: h.x.reactionSlot(stepID)}
		event = &pb.Event{Payload: encodeFailure(failure, h.x.info), Body: &pb.Event_RunFailed{RunFailed: failed}}
		h.worker.log.Warn("A run failed", "run", h.x.runID, "error", describe(failure).Message)
	}
	h.x.emit("", event)
}

// listen waits for an attempt to end or for the log to grow.
func (h *holder) listen() error {
	var slow <-chan time.Time
	if h.polled == nil {
		if h.x.waiting > len(h.running) {
			h.poll()
		} else {
			slow = time.After(slowStep)
		}
	}
	select {
	case <-h.ctx.Done():
		return context.Cause(h.ctx)
	case <-slow:
		h.poll()
	case result := <-h.polled:
		h.polled = nil
		h.x.take(result.events)
		return result.err
	case result := <-h.results:
		for more := true; more; {
			// An attempt that ends because it was told to says nothing about its step.
			if h.ctx.Err() != nil {
				return context.Cause(h.ctx)
			}
			h.record(result)
			select {
			case result = <-h.results:
			default:
				more = false
			}
		}
	}
	return nil
}

func (h *holder) poll() {
	polled := make(chan pollResult, 1)
	h.polled = polled
	request := &pb.PollEventsRequest{RunId: h.x.runID, LeaseToken: h.token, KnownEventCount: h.x.length, Wait: durationpb.New(longPoll)}
	h.worker.tasks.Go(func() {
		response, err := h.worker.client.events.PollEvents(h.ctx, request)
		polled <- pollResult{response.GetEvents(), err}
	})
}
