package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"worldgate.invalid/worldgate"
)

var _ = define("echo", func(step *worldgate.Step, value any) (any, error) {
	return worldgate.Do(step, "echo", func(context.Context) (any, error) { return value, nil })
})

type pixels []byte

type scan struct {
	Image pixels          `json:"image"`
	Taken time.Time       `json:"taken"`
	Spans []time.Duration `json:"spans"`
	Pages map[int]string  `json:"pages"`
	// What Go has read, in its own words.
	Seen string `json:"seen"`
}

// Only in Go: an echo with types, for the cross-language tests.
var _ = define("scan", func(_ *worldgate.Step, s scan) (scan, error) {
	s.Seen = fmt.Sprintf("%x %v", s.Image[250:], s.Spans)
	return s, nil
})

var count = define("count", func(step *worldgate.Step, j job) (total int, err error) {
	for i := 1; i <= j.N && err == nil; i++ {
		total, err = worldgate.Do(step, "add", func(context.Context) (int, error) { return total + i, j.mark("add", i) })
	}
	return total, err
})

var _ = define("gated", func(step *worldgate.Step, j job) (int, error) {
	if err := step.Run("first", j.marking("first")); err != nil {
		return 0, err
	}
	pid, err := worldgate.Do(step, "gate", func(ctx context.Context) (int, error) {
		if err := j.enterGate(ctx); err != nil {
			return 0, errors.Join(err, j.mark("stopped"))
		}
		return os.Getpid(), nil
	})
	if err != nil {
		return 0, err
	}
	return pid, step.Run("last", j.marking("last"))
})

var _ = define("flaky", func(step *worldgate.Step, j job) (int, error) {
	return worldgate.Do(step, "try", func(ctx context.Context) (int, error) {
		current := worldgate.CurrentStep(ctx)
		err := j.mark("try", current.Attempt, current.IdempotencyKey)
		if current.Attempt <= j.N {
			err = fmt.Errorf("attempt %d failed", current.Attempt)
		}
		if j.Text == "fatal" {
			err = worldgate.Fatal(err)
		}
		return current.Attempt, err
	}, worldgate.Retry{Attempts: 3, Delay: quick})
})

var _ = define("overdue", func(step *worldgate.Step, j job) (any, error) {
	return nil, step.Run("slow", func(ctx context.Context) error {
		err := j.mark("slow")
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	}, worldgate.Retry{Attempts: 2, Delay: quick}, worldgate.Timeout(100*time.Millisecond))
})

var _ = define("sized", func(step *worldgate.Step, j job) (string, error) {
	return worldgate.Do(step, "make", func(context.Context) (string, error) { return strings.Repeat("x", j.N), j.mark("make") })
})

var _ = define("unencodable", func(step *worldgate.Step, j job) (any, error) {
	_, err := worldgate.Do(step, "make", func(context.Context) (float64, error) { return math.NaN(), j.mark("make") })
	return nil, err
})

var _ = define("odd_error", func(step *worldgate.Step, j job) (any, error) {
	return nil, step.Run("fail", func(context.Context) error {
		return worldgate.Fatal(errors.New("odd\x00\xff" + strings.Repeat("x", j.N)))
	})
})

var _ = define("named", func(step *worldgate.Step, j job) (string, error) {
	return worldgate.Do(step, j.Text, func(ctx context.Context) (string, error) {
		stream := worldgate.StreamWriter(ctx, j.Text)
		_, err := io.WriteString(stream, j.Text)
		return j.Text, errors.Join(err, stream.Close())
	})
})

var _ = define("fan_out", func(step *worldgate.Step, j job) ([]int, error) {
	var squares []*worldgate.Future[int]
	for i := range j.N {
		squares = append(squares, worldgate.Go(step, func() (int, error) {
			return worldgate.Do(step, "square", func(ctx context.Context) (int, error) {
				return i * i, errors.Join(j.mark("square", i), j.passGate(ctx))
			})
		}))
	}
	return worldgate.All(squares...)
})

var _ = define("streamer", func(step *worldgate.Step, j job) (int, error) {
	return j.N, step.Run("write", func(ctx context.Context) error {
		stream := worldgate.StreamWriter(ctx, "out")
		for i := range j.N {
			if _, err := fmt.Fprint(stream, i); err != nil {
				return err
			}
		}
		return stream.Close()
	})
})

type delegation struct {
	Workflow string `json:"workflow"`
	Input    any    `json:"input"`
	Queue    string `json:"queue"`
	ID       string `json:"id"`
}

var _ = define("parent", func(step *worldgate.Step, order delegation) (map[string]any, error) {
	output, err := worldgate.Remote[any, any](order.Workflow).Child(step, "child", order.Input, worldgate.OnQueue(order.Queue), worldgate.ID(order.ID))
	if err != nil {
		return map[string]any{"error": err.Error()}, nil
	}
	return map[string]any{"output": output}, nil
})

var _ = define("strict_parent", func(step *worldgate.Step, order delegation) (any, error) {
	return worldgate.Remote[any, any](order.Workflow).Child(step, "child", order.Input, worldgate.ID(order.ID))
})

var repairable = define("repairable", func(step *worldgate.Step, j job) (string, error) {
	if err := step.Run("first", j.marking("first")); err != nil {
		return "", err
	}
	err := step.Run("fragile", func(context.Context) error {
		if err := j.mark("fragile"); err != nil || j.has("gate") {
			return err
		}
		return worldgate.Fatal(errors.New("not repaired"))
	})
	if err != nil {
		return "", errors.Join(err, step.Run("undo", j.marking("undo")))
	}
	return "repaired", nil
})

var _ = define("payroll", func(step *worldgate.Step, j job) ([]string, error) {
	pay := func(who string) (string, error) {
		err := step.Run("look up", func(ctx context.Context) error {
			if who != "ann" {
				return j.passGate(ctx)
			} else if j.has("repaired") {
				return nil
			}
			return worldgate.Fatal(errors.New("not repaired"))
		})
		if err != nil {
			return "", err
		}
		return worldgate.Do(step, "pay", func(ctx context.Context) (string, error) {
			return who, j.mark("pay", who, worldgate.CurrentStep(ctx).IdempotencyKey)
		})
	}
	ann := worldgate.Go(step, func() (string, error) { return pay("ann") })
	bob := worldgate.Go(step, func() (string, error) {
		if j.Text == "in turn" {
			_, _ = ann.Get()
		}
		return pay("bob")
	})
	second, _ := bob.Get()
	if err := errors.Join(step.Sleep("rest", quick), step.Run("tally", j.marking("tally"))); err != nil {
		return nil, err
	}
	first, failure := ann.Get()
	return []string{first, second}, errors.Join(failure, step.Run("report", j.marking("report", failure == nil)))
})

var _ = define("pool", func(step *worldgate.Step, j job) (map[int]int, error) {
	next, results := 0, map[int]int{}
	var failure error
	work := func() (any, error) {
		for next < j.N {
			item := next
			next++
			result, err := worldgate.Do(step, "copy", func(ctx context.Context) (int, error) {
				if item > 0 {
					return item, j.passGate(ctx)
				} else if j.has("repaired") {
					return item, nil
				}
				return 0, worldgate.Fatal(errors.New("not repaired"))
			})
			results[item], failure = result, cmp.Or(failure, err)
		}
		return nil, nil
	}
	_, err := worldgate.All(worldgate.Go(step, work), worldgate.Go(step, work))
	return results, cmp.Or(failure, err)
})

var _ = define("fallback", func(step *worldgate.Step, j job) (any, error) {
	_ = step.Run("card", func(context.Context) error {
		return worldgate.Fatal(errors.Join(j.mark("card"), errors.New("declined")))
	})
	return repairable.Child(step, "invoice", j)
})

var _ = define("lineage", func(step *worldgate.Step, j job) (string, error) {
	var descend func(depth int) (string, error)
	descend = func(depth int) (string, error) {
		if depth > 0 {
			return worldgate.Go(step, func() (string, error) { return descend(depth - 1) }).Get()
		}
		return worldgate.Remote[string, string]("echo").Child(step, "leaf", j.Text)
	}
	return descend(j.N)
})

var _ = define("siblings", func(step *worldgate.Step, j job) (any, error) {
	sibling := func(ctx context.Context) error {
		attempt := worldgate.CurrentStep(ctx).Attempt
		err := j.mark("sibling", attempt)
		if attempt == 1 {
			<-ctx.Done()
		}
		if attempt < 3 {
			return errors.New("not yet")
		}
		return err
	}
	fragile := func(context.Context) error {
		for !j.has("sibling") {
			time.Sleep(quick)
		}
		if j.has("gate") {
			return nil
		}
		return worldgate.Fatal(errors.New("not repaired"))
	}
	_, err := worldgate.All(
		worldgate.Go(step, func() (any, error) {
			return nil, step.Run("sibling", sibling, worldgate.Retry{Attempts: 2, Delay: quick})
		}),
		worldgate.Go(step, func() (any, error) { return nil, step.Run("fragile", fragile) }),
	)
	return nil, err
})

var _ = define("changing", func(step *worldgate.Step, j job) (string, error) {
	name := "old"
	if j.has("changed") {
		name = "new"
	}
	return name, errors.Join(step.Run(name, j.marking("step")), finish(step))
})

var _ = define("blocking", func(step *worldgate.Step, j job) (any, error) {
	return nil, step.Run("block", func(context.Context) error {
		defer time.Sleep(j.duration())
		return j.mark("block")
	})
})
