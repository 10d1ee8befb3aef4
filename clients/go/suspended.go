package worldgate

import (
	"slices"
	"sync"
	"time"
)

const (
	maxSuspended  = 200
	suspendedTime = time.Minute
)

// suspended keeps the executions of a few runs that have just begun to wait, so that a loop of steps and
// short sleeps is not replayed for each turn.
type suspended struct {
	mu      sync.Mutex
	entries []suspension // oldest first
	closed  bool
}

type suspension struct {
	x     *execution
	since time.Time
}

func (s *suspended) put(x *execution) {
	s.mu.Lock()
	s.entries = append(s.entries, suspension{x, time.Now()})
	s.mu.Unlock()
	s.expire()
}

func (s *suspended) take(runID string) *execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.entries, func(entry suspension) bool { return entry.x.runID == runID })
	if i < 0 {
		return nil
	}
	x := s.entries[i].x
	s.entries = slices.Delete(s.entries, i, i+1)
	return x
}

func (s *suspended) expire() {
	for x := s.expired(); x != nil; x = s.expired() {
		x.close()
	}
}

func (s *suspended) expired() *execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 || !s.closed && len(s.entries) <= maxSuspended && time.Since(s.entries[0].since) < suspendedTime {
		return nil
	}
	x := s.entries[0].x
	s.entries = slices.Delete(s.entries, 0, 1)
	return x
}

func (s *suspended) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.expire()
}
