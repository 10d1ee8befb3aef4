// Goworker is the twin of flows.py, in a program that sets up OpenTelemetry itself. With a workflow's name
// and an input as its arguments, it also executes that workflow and sends a message.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"worldgate.invalid/worldgate"
)

func inner(ctx context.Context) error {
	_, span := otel.Tracer("user").Start(ctx, "inner")
	span.End()
	return nil
}

var parent = worldgate.NewWorkflow("go_parent", func(step *worldgate.Step, secret string) (string, error) {
	flaky := func(ctx context.Context) error {
		if worldgate.CurrentStep(ctx).Attempt == 1 {
			return errors.New(secret)
		}
		return nil
	}
	err := errors.Join(
		step.Run("flaky", flaky, worldgate.Retry{Delay: 10 * time.Millisecond}),
		step.Sleep("nap", time.Hour),
		step.Run("after", inner),
	)
	if err != nil {
		return "", err
	}
	return worldgate.Remote[string, string]("python_child").Child(step, "child", secret)
})

var child = worldgate.NewWorkflow("go_child", func(step *worldgate.Step, secret string) (string, error) {
	return secret, step.Run("leaf", inner)
})

var consumer = worldgate.NewQueue[string]("go_mail").Consumer(worldgate.ConsumerConfig{}, func(ctx context.Context, _ []worldgate.Message[string]) error {
	return inner(ctx)
})

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	provider := sdk.NewTracerProvider(sdk.WithBatcher(must(otlptracehttp.New(ctx))))
	otel.SetTracerProvider(provider)
	client := must(worldgate.NewClient(worldgate.Config{}))
	if len(os.Args) == 1 {
		log.Fatal(worldgate.NewWorker(client, worldgate.WorkerConfig{}, parent, child, consumer).Run(ctx))
	}
	traced, span := otel.Tracer("user").Start(ctx, "checkout")
	must(worldgate.Remote[string, string](os.Args[1]).Execute(traced, client, os.Args[2]))
	must(worldgate.NewQueue[string]("python_mail").Send(traced, client, os.Args[2]))
	span.End()
	must(0, provider.Shutdown(ctx))
}
