// Package stdio connects the process's standard streams to a notebook.
package stdio

import (
	"context"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// Streams stand in for os.Stdout, os.Stderr and the standard logger's output.
// They are real pipes, so that compiled code and subprocesses can write to them.
type Streams struct {
	stdout, stderr *pipe
	cell           atomic.Pointer[cell]

	reading sync.Mutex
	unread  []byte
}

// Capture takes over the process's streams until Close.
func Capture() *Streams {
	s := &Streams{}
	s.stdout = &pipe{name: "stdout", variable: &os.Stdout, original: os.Stdout, streams: s}
	s.stderr = &pipe{name: "stderr", variable: &os.Stderr, original: os.Stderr, streams: s}
	return s
}

// Attach sends all output to out from now on, and asks it for input until ctx
// ends. The frontend that it returns keeps its outputs in order with the streams.
func (s *Streams) Attach(ctx context.Context, out frontend.Frontend) (frontend.Frontend, error) {
	s.Flush()
	c := &cell{out: out, ctx: ctx, streams: s}
	s.cell.Store(c)
	for _, p := range []*pipe{s.stdout, s.stderr} {
		opened, err := p.open()
		if err != nil {
			return nil, err
		}
		if opened && p == s.stderr {
			log.SetOutput(os.Stderr)
		}
	}
	return c, nil
}

// Flush waits until all that was written so far has reached the frontend.
func (s *Streams) Flush() {
	s.stdout.flush()
	s.stderr.flush()
}

// Close gives the process its streams back.
func (s *Streams) Close() {
	s.Flush()
	s.stdout.close()
	s.stderr.close()
	log.SetOutput(os.Stderr)
}

// Read reads standard input, asking the user for a line whenever it has run out.
func (s *Streams) Read(p []byte) (int, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if c := s.cell.Load(); len(s.unread) == 0 && len(p) > 0 {
		line, err := c.Input(c.ctx, "")
		if err != nil {
			return 0, err
		}
		if line == endOfInput {
			return 0, io.EOF
		}
		s.unread = []byte(line + "\n")
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// endOfInput is what a console sends for Ctrl-D.
const endOfInput = "\x04"

// A cell is a frontend that lets the streams catch up before each output.
type cell struct {
	out     frontend.Frontend
	ctx     context.Context
	streams *Streams
}

func (c *cell) caughtUp() frontend.Frontend {
	c.streams.Flush()
	return c.out
}

func (c *cell) Stream(name, text string)             { c.caughtUp().Stream(name, text) }
func (c *cell) Display(b frontend.Bundle, id string) { c.caughtUp().Display(b, id) }
func (c *cell) Update(b frontend.Bundle, id string)  { c.caughtUp().Update(b, id) }
func (c *cell) Clear(wait bool)                      { c.caughtUp().Clear(wait) }

func (c *cell) Input(ctx context.Context, prompt string) (string, error) {
	return c.caughtUp().Input(ctx, prompt)
}
