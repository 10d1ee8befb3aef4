package worldgate_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"worldgate.invalid/worldgate"
)

const programs = 24

// A program is a random workflow. Its value depends on its seed alone. Its trail also depends on how
// its races went, and every step checks that a replay has laid the same trail as the first run did.
type program struct {
	step      *worldgate.Step
	trail     uint32
	interrupt func(context.Context, string)
}

func (p *program) note(what ...any) {
	hash := fnv.New32()
	fmt.Fprint(hash, p.trail, what)
	p.trail = hash.Sum32()
}

func (p *program) do(path string, failures int, pause time.Duration) {
	trail := p.trail
	// Names repeat, so that their counts depend on the order of the branches.
	recorded := must(worldgate.Do(p.step, fmt.Sprint("step", len(path)%2), func(ctx context.Context) (uint32, error) {
		p.interrupt(ctx, path)
		time.Sleep(pause)
		if worldgate.CurrentStep(ctx).Attempt <= failures {
			return 0, errors.New("not yet")
		}
		return trail, nil
	}, worldgate.Retry{Attempts: 1000, Delay: time.Millisecond, MaxDelay: time.Millisecond}))
	if recorded != trail {
		panic("the replay took another path to " + path)
	}
}

func (p *program) run(path string, seed uint64, levels int) string {
	defer p.note(path)
	random := rand.New(rand.NewPCG(seed, 0))
	pause := time.Duration(random.IntN(8)) * time.Millisecond
	if levels > 0 {
		return p.combine(path, random, levels)
	}
	switch random.IntN(9) {
	case 0:
		check(p.step.Sleep("nap", pause))
	case 1:
		p.note(worldgate.WaitForEvent[int](p.step, "tick", worldgate.Timeout(pause)))
	case 2:
		p.note(must(p.step.Now()), p.step.Random(), p.step.UUID())
	case 3:
		hook := must(worldgate.NewHook[int](p.step, "hook", worldgate.HookConfig{}))
		defer hook.Dispose()
		p.note(hook.Token, errorOf(hook.Receive(worldgate.Timeout(pause))))
	case 4:
		check(p.step.SetAttributes(worldgate.Attributes{"at": path}))
		return must(shout.Child(p.step, "child", path))
	default:
		p.do(path, random.IntN(4)/2, pause)
	}
	return path
}

func (p *program) combine(path string, random *rand.Rand, levels int) string {
	shape := random.IntN(3)
	var futures []*worldgate.Future[string]
	for i := range 2 + random.IntN(2) {
		seed, below := random.Uint64(), max(0, levels-1-random.IntN(2))
		future := worldgate.Go(p.step, func() (string, error) { return p.run(fmt.Sprint(path, i), seed, below), nil })
		if futures = append(futures, future); shape == 0 {
			must(future.Get())
		}
	}
	if shape == 1 {
		p.note(worldgate.Race(futures[0], futures[1], futures[len(futures)-1]))
		p.do(path, 0, 0)
		return "race"
	}
	return "(" + strings.Join(must(worldgate.All(futures...)), " ") + ")"
}

var shout = worldgate.NewWorkflow("shout", func(_ *worldgate.Step, text string) (string, error) { return text + "!", nil })

func randomWorkflow(interrupt func(context.Context, string)) *worldgate.Workflow[uint64, string] {
	return worldgate.NewWorkflow("random", func(step *worldgate.Step, seed uint64) (string, error) {
		p := &program{step: step, interrupt: interrupt}
		value := p.run("p", seed, 3)
		p.do("end", 0, 0)
		must(worldgate.WaitForEvent[any](step, "finish"))
		return value, nil
	})
}

func TestInterruptedRandomWorkflowsGiveTheUninterruptedResult(t *testing.T) {
	calm := runPrograms(t, func(string) bool { return false })
	var seen sync.Map
	interruptions := 0
	rough := runPrograms(t, func(point string) bool {
		hash := fnv.New32()
		fmt.Fprint(hash, point)
		if _, again := seen.LoadOrStore(point, true); again || hash.Sum32()%5 != 0 {
			return false
		}
		interruptions++
		return true
	})
	equal(t, rough, calm)
	if interruptions < 10 {
		t.Fatalf("only %d interruptions", interruptions)
	}
}

// runPrograms replaces the worker, with no time to drain, wherever a step's body is told to. At the end
// it replaces it once more, so that each whole log is replayed.
func runPrograms(t *testing.T, interruptAt func(point string) bool) (results []string) {
	env, interrupted := gateway.Env(t), make(chan struct{}, 1)
	var deciding sync.Mutex
	var atEnd sync.Map
	workflow := randomWorkflow(func(ctx context.Context, path string) {
		runID := worldgate.CurrentStep(ctx).RunID
		deciding.Lock()
		interrupt := interruptAt(runID + path)
		deciding.Unlock()
		if interrupt {
			select {
			case interrupted <- struct{}{}:
			default:
			}
			<-ctx.Done()
		} else if path == "end" {
			atEnd.Store(runID, true)
		}
	})
	config := worldgate.WorkerConfig{DrainTimeout: 1, Lease: 5 * time.Second, Logger: slog.New(failOnError{t, slog.DiscardHandler})}
	stop := env.Work(config, workflow, shout)
	var runs []*worldgate.Run[string]
	for seed := range uint64(programs) {
		runs = append(runs, must(workflow.Start(t.Context(), env.Client, seed, worldgate.ID(fmt.Sprint("seed-", seed)))))
		check(runs[seed].SendEvent(t.Context(), "tick", seed))
	}
	for _, run := range runs {
		eventually(t, func() bool {
			select {
			case <-interrupted:
				stop()
				stop = env.Work(config, workflow, shout)
			default:
			}
			_, ended := atEnd.Load(run.ID)
			return ended || t.Failed() || must(run.Status(t.Context())) == worldgate.StatusFailed
		})
	}
	stop()
	env.Work(config, randomWorkflow(func(context.Context, string) {}), shout)
	for _, run := range runs {
		_ = run.SendEvent(t.Context(), "finish", nil) // If the run has failed, its result says why.
		eventually(t, func() bool { return t.Failed() || must(run.Status(t.Context())) != worldgate.StatusRunning })
		if t.Failed() {
			t.FailNow()
		}
		results = append(results, must(run.Result(t.Context())))
	}
	return results
}

// failOnError fails the test if the worker logs an error, as it does for a code mismatch.
type failOnError struct {
	t *testing.T
	slog.Handler
}

func (failOnError) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (h failOnError) Handle(ctx context.Context, record slog.Record) error {
	h.t.Fail()
	return slog.NewTextHandler(h.t.Output(), nil).Handle(ctx, record)
}
