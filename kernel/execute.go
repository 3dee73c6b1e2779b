package kernel

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/flood"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/jupyter/pager"
	"github.com/nabla-go/nabla/kernel/internal/batch"
	"github.com/nabla-go/nabla/kernel/internal/history"
)

type executeRequest struct {
	Code         string            `json:"code"`
	Silent       bool              `json:"silent"`
	StoreHistory bool              `json:"store_history"`
	AllowStdin   bool              `json:"allow_stdin"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

func (s *server) execute(ctx context.Context, r *request) (object, error) {
	if r.number <= s.abortThrough {
		return object{"status": "aborted"}, nil
	}
	asked := executeRequest{StoreHistory: true, AllowStdin: true, StopOnError: true}
	if err := r.parse(&asked); err != nil {
		return nil, err
	}
	cell := frontend.Cell{Source: asked.Code}
	if asked.StoreHistory && !asked.Silent && strings.TrimSpace(asked.Code) != "" {
		s.count++
		cell.Count = s.count
	}
	if !asked.Silent {
		s.publish(r, "execute_input", object{"code": asked.Code, "execution_count": s.count})
	}

	var value *frontend.Bundle
	var err error
	payload := []object{}
	switch page, wantsHelp := pager.Help(asked.Code, s.evaluator); {
	case wantsHelp:
		payload = append(payload, object{"source": "page", "data": object{"text/plain": page}, "start": 0})
	case s.asksToExit(asked.Code):
		payload = append(payload, object{"source": "ask_exit", "keepkernel": false})
	case asked.Silent:
		_, err = s.runSilently(ctx, cell.Source)
	default:
		value, err = s.runVisibly(ctx, r, cell, asked.AllowStdin)
	}
	s.remember(cell, value)

	if err != nil {
		if asked.StopOnError && !asked.Silent {
			s.abortThrough = s.arrivals.endOfBurst()
		}
		reply := errorReply(err)
		reply["execution_count"] = s.count
		return reply, nil
	}
	return object{
		"status": "ok", "execution_count": s.count, "payload": payload,
		"user_expressions": s.evaluateAll(ctx, asked.Expressions),
	}, nil
}

// asksToExit knows the words that a console promises to leave on, unless the user has defined them.
func (s *server) asksToExit(code string) bool {
	word := strings.TrimSuffix(strings.TrimSpace(code), "()")
	if word != "exit" && word != "quit" {
		return false
	}
	_, defined := s.evaluator.Inspect(word, len(word))
	return !defined
}

// runVisibly runs a cell and publishes its outputs, and then its value or error.
func (s *server) runVisibly(ctx context.Context, r *request, cell frontend.Cell, allowStdin bool) (*frontend.Bundle, error) {
	out := s.newOutput(r, allowStdin)
	defer out.endInput()
	s.closeReplacedComms(r)
	cell.Reset = func() { s.closeComms(r, func(*comm) bool { return true }) }
	s.visible = flood.Limit(out)
	if s.crashNotice != "" {
		out.Stream("stderr", s.crashNotice)
		s.crashNotice = ""
	}
	value, err := s.run(ctx, cell, s.visible)
	out.Drain(ctx)
	switch {
	case err != nil:
		s.publish(r, "error", outcome.Of(err).Content())
	case value != nil:
		result := batch.Content(*value)
		result["execution_count"] = s.count
		s.publish(r, "execute_result", result)
		for _, next := range value.After {
			out.Display(next, "")
		}
		out.Drain(ctx)
	}
	return value, err
}

func (s *server) runSilently(ctx context.Context, source string) (*frontend.Bundle, error) {
	out := &muted{later: s.visible}
	defer out.ended.Store(true)
	return s.run(ctx, frontend.Cell{Source: source}, out)
}

func (s *server) run(ctx context.Context, cell frontend.Cell, out frontend.Frontend) (*frontend.Bundle, error) {
	if cell.Call == nil && strings.TrimSpace(cell.Source) == "" {
		return nil, nil
	}
	s.idle.Stop()
	defer s.idle.Reset(idleDelay)
	if cell.Count > 0 {
		s.crash.Running(fmt.Sprintf("In[%d]", cell.Count))
		defer s.crash.Running("")
	}
	return outcome.Protect(func() (*frontend.Bundle, error) { return s.evaluator.Execute(ctx, cell, out) })
}

// evaluateAll answers user_expressions, in the order of their names.
func (s *server) evaluateAll(ctx context.Context, expressions map[string]string) object {
	results := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		value, err := s.runSilently(ctx, expressions[name])
		if err != nil {
			results[name] = errorReply(err)
			continue
		}
		if value == nil {
			value = &frontend.Bundle{}
		}
		result := batch.Content(*value)
		result["status"] = "ok"
		results[name] = result
	}
	return results
}

func (s *server) remember(cell frontend.Cell, value *frontend.Bundle) {
	if cell.Count == 0 {
		return
	}
	entry := history.Entry{Line: cell.Count, Input: cell.Source}
	if value != nil {
		if text, ok := value.Data["text/plain"].(string); ok {
			entry.Output = &text
		}
	}
	s.history.Add(entry)
}
