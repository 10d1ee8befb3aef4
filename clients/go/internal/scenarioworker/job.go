package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const quick = 10 * time.Millisecond

type job struct {
	Dir  string `json:"dir"`
	N    int    `json:"n"`
	Text string `json:"text"`
}

func (j job) duration() time.Duration { return time.Duration(j.N) * time.Millisecond }

func (j job) has(name string) bool {
	_, err := os.Stat(filepath.Join(j.Dir, name))
	return err == nil
}

func (j job) mark(name string, text ...any) error {
	if len(text) == 0 {
		text = []any{os.Getpid()}
	}
	file, err := os.OpenFile(filepath.Join(j.Dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, text...)
	return errors.Join(err, file.Close())
}

// marking is a step's body that only marks.
func (j job) marking(name string, text ...any) func(context.Context) error {
	return func(context.Context) error { return j.mark(name, text...) }
}

func (j job) passGate(ctx context.Context) error {
	for !j.has("gate") {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (j job) enterGate(ctx context.Context) error {
	return errors.Join(j.mark("entered"), j.passGate(ctx))
}
