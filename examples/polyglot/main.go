// A Go workflow with a Python child. Run these in this folder, each in its own terminal:
//
//	worldgate dev
//	worldgate worker pricing
//	go run .
package main

import (
	"context"
	"fmt"
	"log"

	"worldgate.invalid/worldgate"
)

type Order struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
}

type Quote struct {
	Cents    int64 `json:"cents"`
	Discount bool  `json:"discount"`
}

// pricing.py defines it.
var quote = worldgate.Remote[Order, Quote]("quote")

var checkout = worldgate.NewWorkflow("checkout", func(step *worldgate.Step, order Order) (string, error) {
	price, err := quote.Child(step, "price", order)
	if err != nil {
		return "", err
	}
	return worldgate.Do(step, "charge", func(context.Context) (string, error) {
		receipt := fmt.Sprintf("Charged %d cents for %d %ss", price.Cents, order.Quantity, order.Item)
		if price.Discount {
			receipt += ", with a discount"
		}
		return receipt, nil
	})
})

func main() {
	client, err := worldgate.NewClient(worldgate.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		receipt, err := checkout.Execute(ctx, client, Order{Item: "teapot", Quantity: 12})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(receipt)
	}()
	if err := worldgate.NewWorker(client, worldgate.WorkerConfig{}, checkout).Run(ctx); err != nil {
		log.Fatal(err)
	}
}
