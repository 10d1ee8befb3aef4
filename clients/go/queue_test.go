package worldgate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"worldgate.invalid/worldgate"
	"worldgate.invalid/worldgate/worldgatetest"
)

var numbers = worldgate.NewQueue[int]("numbers")

type batch = []worldgate.Message[int]

func deadLetters(t *testing.T, env *worldgatetest.Env) (letters []worldgate.DeadLetter) {
	for letter, err := range numbers.DeadLetters(t.Context(), env.Client) {
		letters = append(letters, must(letter, err))
	}
	return letters
}

func TestAPanickingBatchIsRetriedThreeTimesButNotWhatItAcknowledged(t *testing.T) {
	env, ctx, seen := gateway.Env(t), t.Context(), make(chan string, 100)
	sent := must(numbers.SendBatch(ctx, env.Client, []worldgate.Outgoing[int]{{Body: 1, ID: "good"}, {Body: 2, ID: "bad"}, {Body: 3, ID: "bad"}}))
	equal(t, sent[2], worldgate.Sent{MessageID: sent[1].MessageID, Duplicate: true})
	stop := env.Work(worldgate.WorkerConfig{}, numbers.Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, messages batch) error {
		for _, message := range messages {
			seen <- fmt.Sprint(message.ID, message.Attempt)
			if message.ID == "good" {
				check(message.Ack(ctx))
			}
		}
		panic("boom")
	}))
	env.SkipUntil(func() bool { return depth(env).Dead == 1 })
	stop()
	close(seen)
	var deliveries []string
	for delivery := range seen {
		deliveries = append(deliveries, delivery)
	}
	slices.Sort(deliveries)
	equal(t, deliveries, []string{"bad1", "bad2", "bad3", "bad4", "good1"})
	equal(t, deadLetters(t, env), []worldgate.DeadLetter{
		{ID: "bad", MessageID: sent[1].MessageID, Body: []byte("2"), Attempts: 4, Reason: "panic: boom"},
	})
	equal(t, must(numbers.Redrive(ctx, env.Client)), 1)
	equal(t, depth(env).Ready, 1)
}

func TestUnreadableRejectedAndFatalMessagesAreGivenUpAtOnce(t *testing.T) {
	env := gateway.Env(t)
	must(worldgate.NewQueue[any]("numbers").SendBatch(t.Context(), env.Client, []worldgate.Outgoing[any]{{Body: "text"}, {Body: 7}, {Body: 8}}))
	env.Work(worldgate.WorkerConfig{}, numbers.Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, messages batch) error {
		for _, message := range messages {
			if message.Body == 8 {
				check(message.Reject(ctx, "too even"))
			}
		}
		return worldgate.Fatal(errors.New("no use"))
	}))
	eventually(t, func() bool { return depth(env).Dead == 3 })
	for _, letter := range deadLetters(t, env) {
		want := map[string]string{`"text"`: "cannot decode", "7": "no use", "8": "too even"}[string(letter.Body)]
		equal(t, []any{letter.Attempts, strings.Contains(letter.Reason, want)}, []any{1, true})
	}
}

func TestAnAlarmIsReplacedReadCancelledAndCanSetItselfAgain(t *testing.T) {
	rung := make(chan string, 10)
	env := gateway.Env(t, numbers.Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, messages batch) error {
		alarm := messages[0]
		if alarm.Body == 2 {
			check(numbers.SetAlarm(ctx, alarm.Client(), alarm.Key, time.Now().Add(9*day), 3))
			// Long enough for the worker to renew its leases.
			time.Sleep(1200 * time.Millisecond)
		}
		rung <- fmt.Sprint(alarm.Key, " ", alarm.Body, " ", ctx.Err())
		return nil
	}))
	ctx, tomorrow := t.Context(), time.Now().Add(day).Truncate(time.Second).UTC()
	check(numbers.SetAlarm(ctx, env.Client, "dropped", tomorrow, 0))
	check(numbers.CancelAlarm(ctx, env.Client, "dropped"))
	is(t, errorOf(numbers.Alarm(ctx, env.Client, "dropped")), worldgate.ErrMessageNotFound)
	check(numbers.SetAlarm(ctx, env.Client, "room", tomorrow.Add(-time.Hour), 1))
	check(numbers.SetAlarm(ctx, env.Client, "room", tomorrow, 2))
	equal(t, must(numbers.Alarm(ctx, env.Client, "room")), worldgate.Alarm[int]{Body: 2, At: tomorrow})
	env.Skip(day)
	equal(t, next(t, rung), "room 2 <nil>")
	env.Skip(9 * day)
	equal(t, next(t, rung), "room 3 <nil>")
}

func TestAnAlarmAndACommandIDThatAreSpeltAlikeStayApart(t *testing.T) {
	ctx, client, tomorrow := t.Context(), gateway.Env(t).Client, time.Now().Add(day)
	must(numbers.Send(ctx, client, 1, worldgate.ID("7")))
	is(t, numbers.CancelAlarm(ctx, client, "7"), worldgate.ErrMessageNotFound)
	check(numbers.SetAlarm(ctx, client, "8", tomorrow, 2))
	equal(t, must(numbers.Send(ctx, client, 3, worldgate.ID("8"))).Duplicate, false)
	equal(t, must(numbers.Alarm(ctx, client, "8")).Body, 2)
}

func TestDrainingUnderLoadSpendsNoAttempts(t *testing.T) {
	env, handled := gateway.Env(t), make(chan struct{}, 600)
	must(numbers.SendBatch(t.Context(), env.Client, make([]worldgate.Outgoing[int], cap(handled))))
	consumer := numbers.Consumer(worldgate.ConsumerConfig{BatchSize: 2, MaxRetries: worldgate.NoRetries}, func(_ context.Context, messages batch) error {
		for range messages {
			handled <- struct{}{}
		}
		return nil
	})
	for range 5 {
		before, stop := len(handled), env.Work(worldgate.WorkerConfig{}, consumer)
		eventually(t, func() bool { return len(handled) > before || before == cap(handled) })
		stop()
		eventually(t, func() bool { return int(depth(env).Ready)+len(handled) == cap(handled) })
	}
}

func TestABatchThatOutlastsADrainSpendsNoAttempt(t *testing.T) {
	env, attempts := gateway.Env(t), make(chan int, 1)
	must(numbers.Send(t.Context(), env.Client, 1))
	consumer := numbers.Consumer(worldgate.ConsumerConfig{MaxRetries: worldgate.NoRetries}, func(ctx context.Context, messages batch) error {
		attempts <- messages[0].Attempt
		<-ctx.Done()
		return ctx.Err()
	})
	for range 2 {
		stop := env.Work(worldgate.WorkerConfig{DrainTimeout: time.Millisecond}, consumer)
		equal(t, next(t, attempts), 1)
		stop()
	}
}

func TestAMessageCanPassItselfOnInItsOwnQueue(t *testing.T) {
	last := make(chan int)
	env := gateway.Env(t, numbers.Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, messages batch) error {
		message := messages[0]
		if message.Body == 3 {
			last <- message.Attempt
			return nil
		}
		return errorOf(numbers.Send(ctx, message.Client(), message.Body+1, message.Acking()))
	}))
	must(numbers.Send(t.Context(), env.Client, 1, worldgate.ID("chain")))
	equal(t, next(t, last), 1)
}

func TestAConsumerAtItsLimitCanWaitForTheRunThatItStarts(t *testing.T) {
	env, runs := gateway.Env(t), make(chan *worldgate.Run[string], 10)
	env.Work(worldgate.WorkerConfig{Concurrency: 1}, shout, numbers.Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, messages batch) error {
		run := must(shout.Start(ctx, env.Client, fmt.Sprint(messages[0].Body), messages[0].Acking()))
		must(run.Result(ctx))
		runs <- run
		return errors.New("too late to matter")
	}))
	must(numbers.Send(t.Context(), env.Client, 41, worldgate.ID("cmd-41")))
	run := next(t, runs)
	equal(t, []string{run.ID, must(run.Result(t.Context()))}, []string{"cmd-41", "41!"})
	equal(t, fmt.Sprint(depth(env)), "{0 0 0 0}")
}
