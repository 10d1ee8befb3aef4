package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"worldgate.invalid/worldgate"
)

func finish(step *worldgate.Step) error {
	_, err := worldgate.WaitForEvent[any](step, "finish")
	return err
}

func gather(n int, next func(...worldgate.Timeout) (any, error)) (values []any, err error) {
	values = make([]any, n)
	for i := 0; i < n && err == nil; i++ {
		values[i], err = next()
	}
	return values, err
}

var _ = define("nap", func(step *worldgate.Step, j job) (string, error) {
	return "rested", errors.Join(
		step.Run("before", j.marking("before")),
		step.Sleep("nap", j.duration()),
		step.Run("after", j.marking("after")),
	)
})

var _ = define("collect", func(step *worldgate.Step, j job) ([]any, error) {
	if err := step.Run("gate", j.enterGate); err != nil {
		return nil, err
	}
	return gather(j.N, func(...worldgate.Timeout) (any, error) { return worldgate.WaitForEvent[any](step, "item") })
})

var _ = define("patient", func(step *worldgate.Step, j job) (any, error) {
	answer, err := worldgate.WaitForEvent[any](step, "answer", worldgate.Timeout(j.duration()))
	if errors.Is(err, worldgate.ErrWaitTimeout) {
		return "timed out", nil
	}
	return answer, err
})

var _ = define("race", func(step *worldgate.Step, j job) (string, error) {
	winner := []string{"work", "limit", "stop"}[worldgate.Race(
		worldgate.Go(step, func() (any, error) { return nil, step.Run("work", j.enterGate) }),
		worldgate.Go(step, func() (any, error) { return nil, step.Sleep("limit", j.duration()) }),
		worldgate.Go(step, func() (any, error) { return worldgate.WaitForEvent[any](step, "stop") }),
	)]
	return winner, errors.Join(step.Run("note", j.marking("winner", winner)), finish(step))
})

var _ = define("stamps", func(step *worldgate.Step, j job) (string, error) {
	now, err := step.Now()
	text := fmt.Sprint(now.UnixMilli(), " ", step.Random(), " ", step.UUID())
	return text, errors.Join(err, step.Run("note", j.marking("stamps", text)), finish(step))
})

var _ = define("hooked", func(step *worldgate.Step, j job) (any, error) {
	hook, err := worldgate.NewHook[any](step, "inbox", worldgate.HookConfig{Token: j.Text})
	if errors.Is(err, worldgate.ErrHookConflict) {
		return "conflict", nil
	} else if err != nil {
		return nil, err
	}
	if err := step.Run("publish", j.marking("token", hook.Token)); err != nil {
		return nil, err
	}
	payloads, err := gather(j.N, hook.Receive)
	hook.Dispose()
	return payloads, errors.Join(err, finish(step))
})

var _ = define("tidy", func(step *worldgate.Step, j job) (any, error) {
	hook, err := worldgate.NewHook[any](step, "inbox", worldgate.HookConfig{Token: "in"})
	if err != nil {
		return nil, err
	}
	_, failure := repairable.Child(step, "work", j, worldgate.ID("work"))
	if _, err := worldgate.NewHook[any](step, "late", worldgate.HookConfig{Token: "late"}); err != nil {
		return nil, err
	}
	if failure != nil {
		hook.Dispose()
		return nil, errors.Join(failure, step.Run("undo", func(context.Context) error { return nil }))
	}
	payload, err := hook.Receive()
	hook.Dispose()
	return payload, errors.Join(err, finish(step))
})

var _ = define("usurper", func(step *worldgate.Step, j job) ([]any, error) {
	hook, err := worldgate.NewHook[any](step, "inbox", worldgate.HookConfig{Token: j.Text, Force: true})
	if err != nil {
		return nil, err
	}
	if _, err := worldgate.WaitForEvent[any](step, "go"); err != nil {
		return nil, err
	}
	payloads, err := gather(j.N, func(...worldgate.Timeout) (any, error) {
		payload, err := hook.Receive()
		if errors.Is(err, worldgate.ErrHookConflict) {
			return "lost", nil
		}
		return payload, err
	})
	return payloads, errors.Join(err, finish(step))
})

var _ = define("called_back", func(step *worldgate.Step, j job) (string, error) {
	webhook, err := step.Webhook("callback", worldgate.WebhookConfig{Manual: true})
	if err != nil {
		return "", err
	}
	if err := step.Run("publish", j.marking("url", webhook.URL)); err != nil {
		return "", err
	}
	request, err := webhook.Receive()
	if err != nil {
		return "", err
	}
	return request.Method + " " + string(request.Body), webhook.Respond(worldgate.WebhookResponse{
		Status: 201, Header: http.Header{"x-flow": {"called-back"}}, Body: append([]byte("got "), request.Body...),
	})
})

var _ = define("labelled", func(step *worldgate.Step, j job) (any, error) {
	return nil, errors.Join(
		step.SetAttributes(worldgate.Attributes{"phase": "waiting", "owner": j.Text}),
		finish(step),
		step.SetAttributes(worldgate.Attributes{"phase": "done"}, "owner"),
	)
})
