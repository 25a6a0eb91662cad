package workspace

import (
	"io"
	"sync"
	"time"

	"epitaph/internal/message"
)

// Progress says what the workspace is doing. Total is 0 where it is not known.
type Progress struct {
	Step        message.Message
	Done, Total int64
}

const progressInterval = 100 * time.Millisecond

// meter passes progress on, no faster than it can be read.
type meter struct {
	report func(Progress)

	mu      sync.Mutex
	current Progress
	shown   time.Time
	isHeld  bool
}

// hold shows one step until release is called, whatever steps it is made of.
func (m *meter) hold(step message.Message, done, total int64) (release func()) {
	m.begin(step, done, total)
	m.isHeld = true
	return func() { m.isHeld = false }
}

// begin says how far a step is. A new step is always passed on: it may be long and silent.
func (m *meter) begin(step message.Message, done, total int64) {
	if m.isHeld {
		return
	}
	m.mu.Lock()
	if done == 0 || !step.Equal(m.current.Step) {
		m.shown = time.Time{}
	}
	m.current = Progress{Step: step, Done: done, Total: total}
	m.mu.Unlock()
	m.advance(0)
}

func (m *meter) advance(amount int64) {
	if m.isHeld {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current.Done += amount
	if m.report != nil && time.Since(m.shown) >= progressInterval {
		m.shown = time.Now()
		m.report(m.current)
	}
}

// meteredReader advances a meter by the bytes that are read through it.
type meteredReader struct {
	io.Reader
	meter *meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.meter.advance(int64(n))
	return n, err
}
