// Package worldgate runs durable workflows and queues on a Worldgate gateway.
//
// A workflow is a function that remembers how far it got. The result of each step is recorded once, and
// after a crash, a sleep or a deployment the function is replayed from those results. A step's body may
// run more than once, so make it idempotent, and keep all other code free of effects.
//
//	var caption = worldgate.NewWorkflow("caption", func(step *worldgate.Step, photo string) (string, error) {
//		if err := step.Sleep("until tomorrow", 24*time.Hour); err != nil {
//			return "", err
//		}
//		return worldgate.Do(step, "model", func(ctx context.Context) (string, error) {
//			return describe(ctx, photo)
//		})
//	})
//
// A [Worker] executes workflows and consumes queues. A [Client] starts runs and sends messages. Values
// are JSON, as in the Python SDK, so either language can call the other.
package worldgate
