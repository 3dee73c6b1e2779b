package kernel

import (
	"context"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/kernel/internal/batch"
)

// An output is the frontend of one execute request.
type output struct {
	*batch.Queue
	server  *server
	request *request
	// id is the cell's in its notebook, if the client tells it.
	id string
	// mayAsk lasts while the client would answer a request for input.
	mayAsk   context.Context
	endInput context.CancelFunc
}

func (s *server) newOutput(r *request, allowStdin bool) *output {
	out := &output{Queue: s.newQueue(r), server: s, request: r, id: cellsOf(r).Own}
	out.mayAsk, out.endInput = context.WithCancel(context.Background())
	if !allowStdin {
		out.endInput()
	}
	return out
}

func (s *server) newQueue(r *request) *batch.Queue {
	return batch.New(func(o batch.Output) { s.publish(r, o.Kind, o.Content) })
}

// muted is the frontend of a silent request. The evaluator keeps it for the
// goroutines of earlier cells, so after the request it lets their outputs through.
type muted struct {
	outcome.Discard
	later frontend.Frontend
	ended atomic.Bool
}

func (m *muted) target() frontend.Frontend {
	if m.ended.Load() {
		return m.later
	}
	return m.Discard
}

func (m *muted) Stream(name, text string)             { m.target().Stream(name, text) }
func (m *muted) Display(b frontend.Bundle, id string) { m.target().Display(b, id) }
func (m *muted) Update(b frontend.Bundle, id string)  { m.target().Update(b, id) }
func (m *muted) Clear(wait bool)                      { m.target().Clear(wait) }
