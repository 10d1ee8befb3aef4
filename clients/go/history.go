package worldgate

import (
	"container/heap"
	"fmt"
	"strings"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

type kind string

const (
	kindStep       kind = "step"
	kindWait       kind = "wait"
	kindHook       kind = "hook"
	kindAttributes kind = "attribute change"

	inbox         = "$inbox"
	backoffPrefix = "retry:"
)

type address struct {
	kind kind
	id   string
}

// An operation is something that the code has asked for, or that the log holds, or both.
type operation struct {
	address
	mailbox
	retirement
	slot  uint32 // of its first event; zero while the log lacks it
	asked bool
	ended uint32 // the slot of a step's result, a wait's completion or a hook's disposal
	// A step failed or a wait was abandoned.
	unfulfilled bool

	// Steps only.
	key        string
	call       *stepCall
	child      bool
	attempt    uint32
	forgiven   uint32 // attempts made before the run was last retried
	startedAt  int64  // in Unix milliseconds
	running    bool
	backingOff bool

	// Hooks only.
	answered bool
	taken    bool // by a forced claim
}

// A mailbox pairs outcomes with the code that waits for them, each in order of arrival.
type mailbox struct {
	outcomes []*pb.Event
	waiters  []*waiter
}

// A history is what a run's log adds up to.
type history struct {
	length     uint32
	created    *pb.Event
	started    bool
	finished   bool
	retries    int
	operations map[address]*operation
	received   map[address]*mailbox // by event name or hook ID
	unasked    int
	// Steps that may need an attempt: the code has just asked for them, or their backoff has ended.
	due     []*operation
	matches matches

	// Where the latest end of the run goes back to, and its reaction slot.
	failedAt, reactedAt uint32
	// The operations that a retry has kept, by slot.
	kept []*operation
	// The highest slot of an outcome that the code has been handed, or of a retry whose path it has taken.
	reached uint32
	// The slot of the failure that the code is running on, and those of the ones it answered with an operation.
	freshFailure uint32
	reactions    []uint32
}

func (h *history) operation(at address) *operation {
	op := h.operations[at]
	if op == nil {
		op = &operation{address: at}
		h.operations[at] = op
	}
	return op
}

// ask finds the operation that the code means. A retired one is passed over, by a suffix to its ID.
func (h *history) ask(kind kind, id func(suffix string) string) *operation {
	op := h.operation(address{kind, id("")})
	for k := 1; !h.mayHave(op); k++ {
		op = h.operation(address{kind, id(fmt.Sprintf("@%d", k))})
	}
	if h.freshFailure != 0 {
		h.reactions, h.freshFailure = append(h.reactions, h.freshFailure), 0
	}
	op.asked = true
	if op.slot != 0 && !op.retired() {
		h.unasked--
	}
	return op
}

func suffixed(id string) func(string) string {
	return func(suffix string) string { return id + suffix }
}

func (h *history) logged(kind kind, event *pb.Event) *operation {
	op := h.operation(address{kind, event.CorrelationId})
	if op.slot == 0 {
		op.slot = event.Slot
		if !op.asked {
			h.unasked++
		}
	}
	return op
}

// firstUnasked is the earliest operation of the log that the code has not asked for.
func (h *history) firstUnasked() (first *operation) {
	for _, op := range h.operations {
		if op.slot != 0 && !op.asked && !op.retired() && (first == nil || op.slot < first.slot) {
			first = op
		}
	}
	return first
}

func (h *history) payloads(hookID, name string) *mailbox {
	at := address{kind(hookID), name}
	if h.received[at] == nil {
		h.received[at] = &mailbox{}
	}
	return h.received[at]
}

// take adds the events that continue the log, and ignores the others.
func (h *history) take(events []*pb.Event) {
	for _, event := range events {
		if event.Slot == h.length+1 {
			h.length++
			h.apply(event)
		}
	}
}

func (h *history) apply(event *pb.Event) {
	switch body := event.Body.(type) {
	case *pb.Event_RunCreated:
		h.created = event
	case *pb.Event_RunStarted:
		h.started = true
	case *pb.Event_RunCompleted, *pb.Event_RunCancelled:
		h.finished, h.failedAt, h.reactedAt = true, event.Slot, 0
	case *pb.Event_RunFailed:
		h.finished, h.failedAt, h.reactedAt = true, h.endOf(body.RunFailed.StepId), body.RunFailed.ReactionSlot
	case *pb.Event_RunRetried:
		h.finished = false
		h.retries++
		h.retire(event.Slot)
	case *pb.Event_AttrSet:
		if strings.HasPrefix(event.CorrelationId, "attr:") {
			h.logged(kindAttributes, event)
		}
	case *pb.Event_StepCreated:
		h.logged(kindStep, event).child = body.StepCreated.Child != nil
	case *pb.Event_StepStarted:
		op := h.logged(kindStep, event)
		op.attempt++
		op.running, op.backingOff, op.startedAt = true, false, event.CreatedAt.AsTime().UnixMilli()
	case *pb.Event_StepRetrying:
		op := h.logged(kindStep, event)
		op.running, op.backingOff = false, true
	case *pb.Event_StepCompleted, *pb.Event_StepFailed:
		op := h.logged(kindStep, event)
		op.ended, op.unfulfilled = event.Slot, event.GetStepFailed() != nil
		h.resolve(op, event)
	case *pb.Event_WaitCreated:
		if !strings.HasPrefix(event.CorrelationId, backoffPrefix) {
			h.logged(kindWait, event)
		}
	case *pb.Event_WaitCompleted:
		h.completeWait(event)
	case *pb.Event_HookCreated, *pb.Event_HookConflict:
		h.resolve(h.logged(kindHook, event), event)
	case *pb.Event_HookReceived:
		switch {
		case body.HookReceived.GetResponseTo() != 0:
			h.operation(address{kindHook, event.CorrelationId}).answered = true
		case event.CorrelationId == inbox:
			h.post(h.payloads(inbox, body.HookReceived.Name), event)
		default:
			h.post(h.payloads(event.CorrelationId, ""), event)
		}
	case *pb.Event_HookDisposed:
		op := h.operation(address{kindHook, event.CorrelationId})
		op.ended, op.taken = event.Slot, body.HookDisposed.ClaimedBy != nil
		if op.taken {
			h.post(h.payloads(event.CorrelationId, ""), event)
		}
	}
}

func (h *history) completeWait(event *pb.Event) {
	if rest, ok := strings.CutPrefix(event.CorrelationId, backoffPrefix); ok {
		op := h.operation(address{kindStep, rest[:max(0, strings.LastIndex(rest, ":"))]})
		op.backingOff = false
		if op.call != nil {
			h.due = append(h.due, op)
		}
		return
	}
	op := h.logged(kindWait, event)
	op.ended, op.unfulfilled = event.Slot, event.GetWaitCompleted().Abandoned
	if !op.unfulfilled {
		h.resolve(op, event)
	}
}

// resolve posts an operation's outcome, unless the code has had it already or stopped waiting.
func (h *history) resolve(op *operation, event *pb.Event) {
	if !op.asked || len(op.waiters) > 0 {
		h.post(&op.mailbox, event)
	}
}

func (h *history) post(box *mailbox, event *pb.Event) {
	box.outcomes = append(box.outcomes, event)
	h.match(box)
}

// match notes that the box's first outcome can be handed over, if so.
func (h *history) match(box *mailbox) {
	if len(box.outcomes) > 0 && len(box.waiters) > 0 {
		heap.Push(&h.matches, match{box.outcomes[0].Slot, box})
	}
}

// next removes the outcome with the lowest slot that something waits for.
func (h *history) next() (*waiter, *pb.Event) {
	for len(h.matches) > 0 {
		m := heap.Pop(&h.matches).(match)
		box := m.box
		if len(box.waiters) == 0 || len(box.outcomes) == 0 || box.outcomes[0].Slot != m.slot {
			continue
		}
		event := box.outcomes[0]
		// The loss of a hook's token ends every wait for that hook, now and later.
		if event.GetHookDisposed() == nil {
			box.outcomes[0], box.outcomes = nil, box.outcomes[1:]
		}
		h.match(box)
		h.reach(event, event.Slot)
		return box.waiters[0], event
	}
	return nil, nil
}

type match struct {
	slot uint32
	box  *mailbox
}

// matches is a heap by slot. It can hold entries that are no longer true.
type matches []match

func (m matches) Len() int           { return len(m) }
func (m matches) Less(i, j int) bool { return m[i].slot < m[j].slot }
func (m matches) Swap(i, j int)      { m[i], m[j] = m[j], m[i] }
func (m *matches) Push(item any)     { *m = append(*m, item.(match)) }
func (m *matches) Pop() any {
	last := (*m)[len(*m)-1]
	*m = (*m)[:len(*m)-1]
	return last
}
