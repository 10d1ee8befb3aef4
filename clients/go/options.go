package worldgate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"
)

type (
	// A StepOption is a [Retry] or a [Timeout].
	StepOption interface{ stepOption() }
	// A StartOption is an [ID], [OnQueue], [OnDeployment], [OnLatest], [Attributes] or the result of [Message.Acking].
	StartOption interface{ startOption() }
	// A ChildOption is an [ID], [OnQueue] or [Attributes].
	ChildOption interface{ childOption() }
	// A SendOption is an [ID], a [Delay] or the result of [Message.Acking].
	SendOption interface{ sendOption() }
	// An EventOption is an [ID] or the result of [Message.Acking].
	EventOption interface{ eventOption() }
)

// Retry says how often a step is attempted. Each delay is shortened at random by up to a fifth.
type Retry struct {
	// Attempts includes the first, and those cut short by a crash. Default 4.
	Attempts int
	// Delay comes before the second attempt. Default 1 s.
	Delay time.Duration
	// Factor multiplies the delay for each further attempt. Default 2.
	Factor float64
	// MaxDelay stops that growth. Default 5 min.
	MaxDelay time.Duration
}

func (r Retry) allows(attempt uint32) bool { return int(attempt) <= max(1, cmp.Or(r.Attempts, 4)) }

func (r Retry) delayAfter(attempt uint32) time.Duration {
	first := cmp.Or(r.Delay, time.Second)
	longest := max(first, cmp.Or(r.MaxDelay, 5*time.Minute))
	delay := min(float64(first)*math.Pow(max(1, cmp.Or(r.Factor, 2)), float64(attempt-1)), float64(longest))
	return time.Duration(max(0, delay*(1-rand.Float64()/5)))
}

type (
	// Timeout limits one attempt of a step, or a wait. Default: none.
	Timeout time.Duration
	// ID is the caller's own name for a run, a message or an event. A second one with that ID is not
	// another piece of work, but the first again.
	ID string
	// OnQueue names the queue whose workers get a run. Default: the gateway's route, or "default".
	OnQueue string
	// OnDeployment names the deployment whose workers get a run. Default: the gateway's own.
	OnDeployment string
	// OnLatest prefers the deployment that serves production to the gateway's own.
	OnLatest bool
	// Attributes label a run, for searches.
	Attributes map[string]string
	// Delay holds a message back.
	Delay time.Duration
)

func (Retry) stepOption()         {}
func (Timeout) stepOption()       {}
func (ID) startOption()           {}
func (ID) childOption()           {}
func (ID) sendOption()            {}
func (ID) eventOption()           {}
func (OnQueue) startOption()      {}
func (OnQueue) childOption()      {}
func (OnDeployment) startOption() {}
func (OnLatest) startOption()     {}
func (Attributes) startOption()   {}
func (Attributes) childOption()   {}
func (Delay) sendOption()         {}
func (Acking) startOption()       {}
func (Acking) sendOption()        {}
func (Acking) eventOption()       {}

// option is the last of the options that is a T, or the zero T.
func option[T, O any](options []O) (found T) {
	for _, candidate := range options {
		if value, ok := any(candidate).(T); ok {
			found = value
		}
	}
	return found
}
