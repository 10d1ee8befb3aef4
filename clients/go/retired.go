package worldgate

import (
	"cmp"
	"slices"
	"strings"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// A retirement is what retries of the run have made of an operation. See "Failure" in docs/worker-protocol.md.
type retirement struct {
	dropped bool
	// The slot of a retry. The operation still counts if the code asks for it before that has made a difference.
	keptUntil uint32
	// The code has asked for it, though perhaps in vain.
	sought bool
	// The one before it, among those of its name that the same retry kept.
	before *operation
}

func (r retirement) retired() bool { return r.dropped || r.keptUntil != 0 }

// retire sets aside the step that failed the run, and what followed from its failure.
func (h *history) retire(retriedAt uint32) {
	since, earlier := h.failedAt, len(h.kept)
	for _, op := range h.operations {
		op.forgiven = op.attempt
		if since == 0 {
			continue
		}
		if op.kind == kindHook && op.ended > since && !op.taken {
			op.ended = 0
		}
		setback := op.unfulfilled && op.ended >= since
		if !setback && op.slot < since {
			continue
		}
		if !op.retired() {
			h.unasked--
		}
		if setback || op.kind == kindHook || h.reactedAt != 0 && op.slot >= h.reactedAt {
			op.dropped = true
		}
		// The code must ask even for a dropped one in its turn.
		if op.slot > since && op.keptUntil == 0 {
			op.keptUntil = retriedAt
			h.kept = append(h.kept, op)
		}
	}
	last := map[address]*operation{}
	for _, op := range slices.SortedFunc(slices.Values(h.kept[earlier:]), bySlot) {
		name := address{op.kind, op.id[:max(0, strings.LastIndex(op.id, "#"))]}
		op.before, last[name] = last[name], op
	}
	slices.SortFunc(h.kept, bySlot)
}

func bySlot(a, b *operation) int { return cmp.Compare(a.slot, b.slot) }

// mayHave says whether the code, which asks for the operation now, gets it.
func (h *history) mayHave(op *operation) bool {
	op.sought = true
	if op.before != nil && !op.before.sought {
		// Out of turn, so its key may stand for other work now.
		h.reached = max(h.reached, op.keptUntil)
	}
	return !op.dropped && (op.keptUntil == 0 || h.reached < op.keptUntil)
}

// reach notes that the code is about to be handed an outcome, which lies in this slot.
func (h *history) reach(outcome *pb.Event, slot uint32) {
	h.reached, h.freshFailure = max(h.reached, slot), 0
	if outcome.GetStepFailed() != nil {
		h.freshFailure = slot
	}
	for ; len(h.kept) > 0 && h.kept[0].slot < slot; h.kept = h.kept[1:] {
		// The first time, the code had asked for it by now.
		if op := h.kept[0]; !op.sought {
			h.reached = max(h.reached, op.keptUntil)
		}
	}
}

// reactionSlot is as in RunFailed. Nothing has been created after a failure that is not yet committed.
func (h *history) reactionSlot(stepID string) (first uint32) {
	failedAt := cmp.Or(h.endOf(stepID), h.length+1)
	for _, slot := range h.reactions {
		if slot >= failedAt && (first == 0 || slot < first) {
			first = slot
		}
	}
	return first
}

func (h *history) endOf(stepID string) uint32 {
	if op := h.operations[address{kindStep, stepID}]; op != nil {
		return op.ended
	}
	return 0
}
