package worldgate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"time"
)

// Code between two operations takes microseconds, unless it is blocked.
const stalledAfter = 5 * time.Second

const longestPath = 64

// A branch is one line of a workflow's code. Its goroutine runs only between a resume and a park.
type branch struct {
	x    *execution
	code func()
	// Each branch counts its own operations, so that their keys do not depend on how branches take turns.
	path    string
	forks   int
	uses    map[[2]string]int
	resumed chan struct{}
	waiter  *waiter
	started bool
	queued  bool
	// Set by Cancel, and cleared when the branch begins to unwind.
	interrupted bool
	cancelled   bool
	ended       int // its place in the order of endings, from 1
	err         error
	children    []*branch
	watchers    []*branch
	// Branches that it watches and that have ended.
	news []*branch
}

func (x *execution) spawn(code func()) *branch {
	b := &branch{x: x, code: code, uses: map[[2]string]int{}, resumed: make(chan struct{})}
	if len(x.branches) > 2*x.live {
		x.branches = slices.DeleteFunc(x.branches, func(b *branch) bool { return b.ended != 0 })
	}
	x.branches = append(x.branches, b)
	x.live++
	x.wake(b)
	return b
}

// fork is the path of the next branch that this one starts.
func (b *branch) fork() string {
	b.forks++
	path := b.path + strconv.Itoa(b.forks) + "."
	if len(path) > longestPath {
		sum := sha256.Sum256([]byte(path))
		return hex.EncodeToString(sum[:8]) + "."
	}
	return path
}

func (x *execution) resume(b *branch) {
	defer time.AfterFunc(stalledAfter, x.warnOfStall).Stop()
	x.current = b
	if b.started {
		b.resumed <- struct{}{}
	} else {
		b.started = true
		go b.run()
	}
	<-x.yielded
	x.current = nil
}

// warnOfStall is all that can be done, since nothing can end a goroutine from outside.
func (x *execution) warnOfStall() {
	x.log.Warn("Workflow code is blocked outside a step, and holds its run. Keep channels, locks, time.Sleep and I/O "+
		"inside steps, and wait for a branch with Get.", "run", x.runID)
}

// park gives up the current branch's turn until it is resumed. Goexit is how the SDK ends a branch,
// since no recover can swallow it.
func (x *execution) park() {
	b, id := x.current, x.goroutine.Swap(0)
	x.yielded <- struct{}{}
	<-b.resumed
	x.goroutine.Store(id)
	b.checkpoint()
}

func (b *branch) checkpoint() {
	if b.interrupted || b.x.closed {
		b.interrupted = false
		b.x.endWait(b)
		runtime.Goexit()
	}
}

func (b *branch) run() {
	x, returned := b.x, false
	x.goroutine.Store(goroutineID())
	defer func() {
		switch cause := recover(); {
		case cause != nil:
			x.finish(nil, panicked(cause))
		case b.cancelled:
			b.err = ErrBranchCancelled
		case !returned:
			x.finish(nil, errors.New("the workflow's code called runtime.Goexit"))
		}
		x.ends++
		x.live--
		b.ended, b.code = x.ends, nil
		for _, watcher := range b.watchers {
			watcher.news = append(watcher.news, b)
			x.wake(watcher)
		}
		x.goroutine.Store(0)
		x.yielded <- struct{}{}
	}()
	b.checkpoint()
	b.code()
	returned = true
}

func (b *branch) cancel() {
	if b.ended != 0 || b.cancelled {
		return
	}
	for _, child := range b.children {
		child.cancel()
	}
	b.cancelled, b.interrupted = true, true
	if b != b.x.current {
		b.x.wake(b)
	}
}

// watch shows enough the branches as they end, in that order, until it returns true.
func (x *execution) watch(branches []*branch, enough func(*branch) bool) {
	self := x.current
	self.news = nil
	for _, b := range branches {
		if b.ended != 0 {
			self.news = append(self.news, b)
		} else {
			b.watchers = append(b.watchers, self)
		}
	}
	slices.SortFunc(self.news, func(a, b *branch) int { return cmp.Compare(a.ended, b.ended) })
	defer func() {
		for _, b := range branches {
			b.watchers = slices.DeleteFunc(b.watchers, func(watcher *branch) bool { return watcher == self })
		}
	}()
	for {
		for len(self.news) == 0 {
			x.park()
		}
		next := self.news[0]
		self.news = self.news[1:]
		if enough(next) {
			return
		}
	}
}

// A Future is the result of a branch that [Go] started.
type Future[T any] struct {
	b     *branch
	value T
}

// A Branch is a [Future] of any type.
type Branch interface {
	branch() *branch
}

// Go is the workflow's go statement. The code can use the same step as its caller, and begins when the
// caller next blocks. Branches take turns, in an order that the log decides, so they can share
// variables without locks; the bodies of their steps run in parallel. All end when the workflow returns.
func Go[T any](step *Step, code func() (T, error)) *Future[T] {
	x := step.x
	x.mustEnter()
	f := &Future[T]{}
	f.b = x.spawn(func() { f.value, f.b.err = code() })
	f.b.path = x.current.fork()
	siblings := x.current.children
	if len(siblings) == cap(siblings) {
		siblings = slices.DeleteFunc(siblings, func(b *branch) bool { return b.ended != 0 })
		siblings = slices.Grow(siblings, len(siblings))
	}
	x.current.children = append(siblings, f.b)
	return f
}

func (f *Future[T]) branch() *branch { return f.b }

// Get waits for the branch to end. After Cancel the error is [ErrBranchCancelled].
func (f *Future[T]) Get() (T, error) {
	if err := f.b.x.enter(); err != nil {
		return *new(T), err
	}
	f.b.x.watch([]*branch{f.b}, func(*branch) bool { return true })
	return f.value, f.b.err
}

// Cancel ends the branch where it is blocked, along with the branches it started. Their deferred calls
// run, and can run steps. The context of a running step is cancelled; a child run goes on.
func (f *Future[T]) Cancel() {
	f.b.x.mustEnter()
	f.b.cancel()
	f.b.x.current.checkpoint()
}

func branchesOf[B Branch](futures []B) []*branch {
	branches := make([]*branch, len(futures))
	for i, future := range futures {
		branches[i] = future.branch()
	}
	return branches
}

// All waits for every branch and returns their values in order. At the first error it cancels the
// others, lets them clean up, and returns that error.
func All[T any](futures ...*Future[T]) ([]T, error) {
	values := make([]T, len(futures))
	if len(futures) == 0 {
		return values, nil
	}
	x, left := futures[0].b.x, len(futures)
	err := x.enter()
	if err != nil {
		return nil, err
	}
	x.watch(branchesOf(futures), func(b *branch) bool {
		left--
		err = b.err
		return left == 0 || err != nil
	})
	if err != nil {
		x.dismiss(branchesOf(futures))
		return nil, err
	}
	for i, f := range futures {
		values[i] = f.value
	}
	return values, nil
}

// First waits for one of the branches to end, and returns the index of the one that ended first. The
// others go on. It panics if there are none.
func First(futures ...Branch) (index int) {
	if len(futures) == 0 {
		panic("worldgate: First and Race need at least one branch")
	}
	branches := branchesOf(futures)
	x := branches[0].x
	x.mustEnter()
	x.watch(branches, func(b *branch) bool {
		index = slices.Index(branches, b)
		return true
	})
	return index
}

// Race is [First], but cancels the others and lets them clean up.
func Race(futures ...Branch) int {
	winner := First(futures...)
	futures[0].branch().x.dismiss(branchesOf(futures))
	return winner
}

func (x *execution) dismiss(branches []*branch) {
	for _, b := range branches {
		b.cancel()
	}
	left := len(branches)
	x.watch(branches, func(*branch) bool {
		left--
		return left == 0
	})
}
