package worldgate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
	"worldgate.invalid/worldgate/internal/tracing"
)

// Room in a request for all but its events.
const requestOverhead = 4096

// errAmended says that the outbox is committed but the lease is still held, as the code has news.
var errAmended = errors.New("a child run was refused")

// commit appends the outbox, in one request if it fits, and can acknowledge the lease with it.
func (h *holder) commit(ack bool) error {
	events, most := h.x.outbox, maxPage
	h.x.outbox = nil
	amended := false
	for {
		batch := events[:h.fitting(events, most)]
		rest := events[len(batch):]
		err := h.append(batch, ack && !amended && len(rest) == 0)
		switch {
		case err == nil && len(rest) > 0:
			events = rest
		case err == nil && ack && amended:
			return errAmended
		case err == nil || len(batch) == 0 || !unacceptable(err):
			return err
		case len(batch) > 1:
			// Find the event at fault, and keep the results that came before it.
			most = 1
		case batch[0].GetStepStarted().GetCreateIfMissing().GetChild() != nil:
			op := h.x.operation(address{kindStep, batch[0].CorrelationId})
			h.start(op, &pb.StepCreated{StepName: op.call.name}, nil)
			h.fail(op, err)
			events, h.x.outbox, amended = append(h.x.outbox, rest...), nil, true
		case refusedFor(err, pb.Reason_REASON_HOOK_NOT_ACTIVE, pb.Reason_REASON_HOOK_TAKEN_OVER):
			// A response or a disposal that the hook no longer needs.
			events = rest
		case batch[0].GetRunFailed() != nil:
			return err
		default:
			h.end(nil, fmt.Errorf("cannot record %q: %w", cmp.Or(batch[0].CorrelationId, "the run's end"), err))
			return cmp.Or(h.commit(false), ErrRunFinished)
		}
	}
}

// unacceptable says that the gateway will never take what it refused.
func unacceptable(err error) bool {
	return refusedFor(err,
		pb.Reason_REASON_INVALID_ARGUMENT, pb.Reason_REASON_LIMIT_EXCEEDED, pb.Reason_REASON_RUN_CONFLICT,
		pb.Reason_REASON_HOOK_CONFLICT, pb.Reason_REASON_HOOK_NOT_ACTIVE, pb.Reason_REASON_HOOK_TAKEN_OVER)
}

// fitting counts the events that go into one request.
func (h *holder) fitting(events []*pb.Event, most int) int {
	size := requestOverhead
	for i, event := range events {
		size += proto.Size(event) + 8
		// A backoff without its timer would never end.
		if i > 0 && events[i-1].GetStepRetrying() != nil {
			continue
		}
		if i > 0 && (i >= min(most, maxPage-1) || uint64(size) > h.x.info.MaxRequestBytes) {
			return i
		}
	}
	return len(events)
}

// append writes the events and takes them into the history, with those that came before them. It outlasts
// the lease's context, since the renewal of a lease that it has just acknowledged reports that lease as lost.
func (h *holder) append(events []*pb.Event, ack bool) error {
	response, err := h.worker.client.events.AppendEvents(tracing.Join(h.worker.working, h.ctx), &pb.AppendEventsRequest{
		RunId: h.x.runID, Events: events, LeaseToken: h.token, Ack: ack, KnownEventCount: new(h.x.length),
	})
	if err != nil || ack && h.x.over {
		return err
	}
	if response.LeaseLost {
		return ErrLeaseLost
	}
	log := response.Missed
	for i, outcome := range response.Outcomes {
		event := events[i]
		// What the gateway stored in place of such an event has to be read.
		if outcome.Replayed || outcome.HookConflict {
			continue
		}
		event.Slot, event.CreatedAt = outcome.Slot, response.CommittedAt
		if created := event.GetStepStarted().GetCreateIfMissing(); created != nil {
			log = append(log, &pb.Event{Slot: event.Slot - 1, CorrelationId: event.CorrelationId, Body: &pb.Event_StepCreated{StepCreated: created}})
		}
		log = append(log, event)
	}
	slices.SortStableFunc(log, func(a, b *pb.Event) int { return cmp.Compare(a.Slot, b.Slot) })
	return h.catchUp(log, response.EventCount)
}
