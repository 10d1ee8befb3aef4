package worldgate

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"unicode/utf8"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

const maxNameBytes = 256

// An execution is a workflow's code at work on one run's history. It does no I/O: it leaves events in
// its outbox, and a holder commits them.
//
// Each branch of the code has a goroutine, but only one of them, or the holder, runs at a time.
type execution struct {
	history
	runID     string
	info      *pb.GetInfoResponse
	namespace string
	log       *slog.Logger

	branches []*branch // those that have not ended, and some that have
	live     int
	ends     int
	ready    []*branch
	current  *branch
	// The goroutine of the current branch.
	goroutine atomic.Uint64
	yielded   chan struct{}
	waiting   int

	// What the code has asked for. Plans are carried out only once the replay has caught up with the log.
	plans  []func()
	outbox []*pb.Event

	output   *pb.Payload
	failure  error
	over     bool
	mismatch string
	closed   bool
}

// A waiter is a branch that is blocked until one of some mailboxes has an outcome.
type waiter struct {
	branch  *branch
	boxes   []*mailbox
	outcome *pb.Event
}

func newExecution(runID string, info *pb.GetInfoResponse, namespace string, log *slog.Logger) *execution {
	return &execution{
		history: history{operations: map[address]*operation{}, received: map[address]*mailbox{}},
		runID:   runID, info: info, namespace: namespace, log: log,
		yielded: make(chan struct{}),
	}
}

// begin readies the workflow's code. The history must be loaded.
func (x *execution) begin(workflow runner) {
	x.spawn(func() {
		output, err := workflow.run(&Step{x: x}, x.created.Payload)
		x.finish(output, err)
	})
}

func (x *execution) finish(output *pb.Payload, failure error) {
	if !x.over && !x.closed {
		x.output, x.failure, x.over = output, failure, true
	}
}

// advance runs the code as far as the history allows.
func (x *execution) advance() {
	for !x.over && x.mismatch == "" {
		if len(x.ready) > 0 {
			next := x.ready[0]
			x.ready = x.ready[1:]
			next.queued = false
			x.resume(next)
		} else if w, outcome := x.next(); w != nil {
			x.handOver(w, outcome)
		} else {
			break
		}
	}
	if x.unasked > 0 && x.mismatch == "" {
		op := x.firstUnasked()
		x.mismatch = fmt.Sprintf("the log has the %s %q, which the code does not ask for", op.kind, op.id)
		if x.failure != nil {
			x.mismatch += "; the code ended with: " + describe(x.failure).Message
		}
	}
}

// plan turns what the code has asked for into events.
func (x *execution) plan() {
	if x.over {
		x.close()
	}
	for _, plan := range x.plans {
		plan()
	}
	x.plans = nil
}

func (x *execution) later(plan func()) {
	if !x.closed {
		x.plans = append(x.plans, plan)
	}
}

func (x *execution) emit(id string, event *pb.Event) {
	event.CorrelationId = id
	x.outbox = append(x.outbox, event)
}

// close ends every branch. Their deferred calls run, but cannot reach the log.
func (x *execution) close() {
	x.closed = true
	for _, b := range slices.Backward(x.branches) {
		if b.started && b.ended == 0 {
			x.resume(b)
		}
	}
	x.branches, x.ready = nil, nil
}

// await blocks the current branch until it is handed an outcome from one of the boxes.
func (x *execution) await(boxes ...*mailbox) *pb.Event {
	w := &waiter{branch: x.current, boxes: boxes}
	w.branch.waiter = w
	x.waiting++
	for _, box := range boxes {
		box.waiters = append(box.waiters, w)
		x.match(box)
	}
	x.park()
	return w.outcome
}

func (x *execution) handOver(w *waiter, outcome *pb.Event) {
	w.outcome = outcome
	x.wake(w.branch)
}

// wake readies a branch, and ends its wait if it has one.
func (x *execution) wake(b *branch) {
	x.endWait(b)
	if !b.queued {
		b.queued = true
		x.ready = append(x.ready, b)
	}
}

func (x *execution) endWait(b *branch) {
	if w := b.waiter; w != nil {
		b.waiter = nil
		x.waiting--
		for _, box := range w.boxes {
			box.waiters = slices.DeleteFunc(box.waiters, func(other *waiter) bool { return other == w })
		}
	}
}

// halt stops the code for good, because it does not fit the log.
func (x *execution) halt(format string, args ...any) {
	x.mismatch = fmt.Sprintf(format, args...)
	x.park()
}

// enter guards every operation of the workflow's code.
func (x *execution) enter() error {
	if x.goroutine.Load() != goroutineID() {
		return errWrongGoroutine
	}
	if x.closed {
		runtime.Goexit()
	}
	return nil
}

// mustEnter is enter for operations that return no error.
func (x *execution) mustEnter() {
	if err := x.enter(); err != nil {
		panic(err)
	}
}

// key enters an operation and counts the use of its name in the current branch.
func (x *execution) key(family, name string) (string, error) {
	if err := x.enter(); err != nil {
		return "", err
	}
	if len(name) > maxNameBytes || !utf8.ValidString(name) {
		return "", fmt.Errorf("worldgate: the %s name %.40q must be valid UTF-8 of at most %d bytes", family, name, maxNameBytes)
	}
	b, use := x.current, [2]string{family, name}
	b.uses[use]++
	return name + "#" + b.path + strconv.Itoa(b.uses[use]), nil
}

func (x *execution) digest(text string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s", x.runID, x.created.CreatedAt.AsTime().UnixMilli(), text))
	return hex.EncodeToString(sum[:16])
}

// goroutineID lets the SDK refuse a Step that has strayed into a step's body or a plain goroutine,
// where it would corrupt the replay.
func goroutineID() uint64 {
	var buffer [32]byte
	header := bytes.Fields(buffer[:runtime.Stack(buffer[:], false)])
	id, _ := strconv.ParseUint(string(header[1]), 10, 64)
	return id
}
