// Benchworker runs the benchmark's three-step workflow.
package main

import (
	"context"
	"log"

	"worldgate.invalid/worldgate"
)

var three = worldgate.NewWorkflow("three", func(step *worldgate.Step, number int) (int, error) {
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		number, err = worldgate.Do(step, "add", func(context.Context) (int, error) { return number + 1, nil })
	}
	return number, err
})

func main() {
	client, err := worldgate.NewClient(worldgate.Config{})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(worldgate.NewWorker(client, worldgate.WorkerConfig{}, three).Run(context.Background()))
}
