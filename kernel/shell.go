package kernel

import (
	"context"
	"sync"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

const (
	// "Run all" sends its cells over some milliseconds, and the first can fail
	// before the second arrives. So the queue counts as whole only after a gap.
	burstGap      = 50 * time.Millisecond
	burstPatience = time.Second
)

// arrivals numbers the execute requests as they come in.
type arrivals struct {
	mu     sync.Mutex
	count  uint64
	latest time.Time
}

func (a *arrivals) add() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count++
	a.latest = time.Now()
	return a.count
}

// endOfBurst waits until requests stop coming, and returns the number of the last.
func (a *arrivals) endOfBurst() uint64 {
	for start := time.Now(); ; {
		a.mu.Lock()
		count, remaining := a.count, burstGap-time.Since(a.latest)
		a.mu.Unlock()
		if remaining <= 0 || time.Since(start) > burstPatience {
			return count
		}
		time.Sleep(remaining)
	}
}

func (s *server) enqueue(ctx context.Context, r *request) {
	if r.Type == "execute_request" {
		r.number = s.arrivals.add()
	}
	select {
	case s.requests <- r:
	case <-ctx.Done():
	}
}

// serveShell answers the requests of all clients, one at a time, in order of arrival.
func (s *server) serveShell(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case r := <-s.requests:
			s.answerShell(r)
		case <-ctx.Done():
		}
	}
}

func (s *server) answerShell(r *request) {
	// Only an interrupt cancels this context: a cell's goroutines outlive the cell.
	ctx, cancel := frontend.WithInterrupts(context.Background())
	s.cancelRequest.Store(&cancel)
	defer s.cancelRequest.Store(nil)
	if r.Type == "shutdown_request" {
		s.answerControl(r) // where clients before protocol 5.4 send it
		return
	}
	s.respond(r, func() (object, error) {
		switch r.Type {
		case "execute_request":
			return s.execute(ctx, r)
		case "kernel_info_request":
			return s.kernelInfo(), nil
		case "complete_request":
			return s.complete(r)
		case "inspect_request":
			return s.inspect(r)
		case "is_complete_request":
			return s.isComplete(r)
		case "history_request":
			return s.findHistory(r)
		case "comm_info_request", "comm_open", "comm_msg", "comm_close":
			return s.answerComm(ctx, r)
		}
		return nil, unsupported(r)
	})
}
