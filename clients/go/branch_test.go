package worldgate_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"worldgate.invalid/worldgate"
	"worldgate.invalid/worldgate/worldgatetest"
)

func sleeper(step *worldgate.Step, duration time.Duration) *worldgate.Future[int] {
	return worldgate.Go(step, func() (int, error) { return 0, step.Sleep("sleep", duration) })
}

func TestFirstLeavesTheOthersRunning(t *testing.T) {
	order := must(execute(t, func(step *worldgate.Step) ([]int, error) {
		late, early, middle := sleeper(step, 3*day), sleeper(step, day), sleeper(step, 2*day)
		first := worldgate.First(late, early, middle)
		must(late.Get())
		return []int{first, worldgate.First(late, middle)}, nil
	}))
	equal(t, order, []int{1, 1})
}

func TestACancelledBranchUnwindsPastRecoverAndCanCleanUp(t *testing.T) {
	trail := must(execute(t, func(step *worldgate.Step) (trail []string, _ error) {
		var inner *worldgate.Future[int]
		loser := worldgate.Go(step, func() (int, error) {
			defer func() { trail = append(trail, must(worldgate.Do(step, "clean up", returning("cleaned")))) }()
			inner = sleeper(step, 9*day)
			for {
				func() {
					defer func() { _ = recover() }()
					_ = step.Sleep("stubborn", 5*day)
				}()
			}
		})
		worldgate.Race(loser, sleeper(step, day))
		trail = append(trail, "raced")
		for _, future := range []*worldgate.Future[int]{loser, inner} {
			if _, err := future.Get(); errors.Is(err, worldgate.ErrBranchCancelled) {
				trail = append(trail, "cancelled")
			}
		}
		return trail, nil
	}))
	equal(t, trail, []string{"cleaned", "raced", "cancelled", "cancelled"})
}

func TestATimerWinsAgainstAnEndlessLoopOfQuickSteps(t *testing.T) {
	equal(t, must(execute(t, func(step *worldgate.Step) (int, error) {
		loop := worldgate.Go(step, func() (int, error) {
			for {
				must(worldgate.Do(step, "spin", returning(1)))
			}
		})
		return worldgate.Race(loop, sleeper(step, 50*time.Millisecond)), nil
	})), 1)
}

func TestAWideFanOutSpansSeveralCommits(t *testing.T) {
	squares := must(execute(t, func(step *worldgate.Step) ([]int, error) {
		var futures []*worldgate.Future[int]
		for i := range 1100 {
			futures = append(futures, worldgate.Go(step, func() (int, error) { return worldgate.Do(step, "square", returning(i*i)) }))
		}
		return worldgate.All(futures...)
	}))
	equal(t, len(squares), 1100)
	for i, square := range squares {
		equal(t, square, i*i)
	}
}

func TestARetriedRunResumesTheBranchesThatItsFailureCutShort(t *testing.T) {
	var repaired atomic.Bool
	workflow := flow(func(step *worldgate.Step) ([]int, error) {
		hook := must(worldgate.NewHook[int](step, "answer", worldgate.HookConfig{Token: "token"}))
		defer hook.Dispose()
		fragile := func(broken func(context.Context) (int, error)) *worldgate.Future[int] {
			return worldgate.Go(step, func() (int, error) {
				return worldgate.Do(step, "fragile", func(ctx context.Context) (int, error) {
					if repaired.Load() {
						return 1, nil
					}
					return broken(ctx)
				}, worldgate.Retry{Attempts: 1})
			})
		}
		failing := func(context.Context) (int, error) { return 0, errors.New("broken") }
		return worldgate.All(fragile(failing), fragile(failing), fragile(blocking), sleeper(step, day),
			worldgate.Go(step, func() (int, error) { return hook.Receive() }))
	})
	env := gateway.Env(t, workflow)
	run := must(workflow.Start(t.Context(), env.Client, nil))
	mentions(t, errorOf(run.Result(t.Context())), "broken")
	repaired.Store(true)
	check(run.Retry(t.Context()))
	check(env.Client.ResumeHook(t.Context(), "token", 5))
	equal(t, must(worldgatetest.Result(env, run)), []int{1, 1, 1, 0, 5})
}
