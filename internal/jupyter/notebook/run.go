package notebook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/flood"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/jupyter/pager"
)

// The tags that nbclient also honours.
const (
	skipTag    = "skip-execution"
	mayFailTag = "raises-exception"
)

// An Evaluator runs cells.
type Evaluator interface {
	Execute(ctx context.Context, cell frontend.Cell, out frontend.Frontend) (*frontend.Bundle, error)
	pager.Inspector
}

// Run executes the code cells in order, until one fails or ctx ends. Either
// way, the notebook then holds the outputs so far.
func (n *Notebook) Run(ctx context.Context, evaluator Evaluator, terminal Terminal) error {
	recording := newRecording(terminal)
	defer recording.end()
	count := 0
	for i, c := range n.cells {
		if c.kind != "code" || strings.TrimSpace(c.source) == "" || c.isSkipped() {
			continue
		}
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted before cell %d", i+1)
		}
		count++
		c.count = count
		overran, err := n.runInTime(ctx, evaluator, &recorder{recording: recording, cell: c})
		// The cell has shown its own error, so these only say where that was.
		switch {
		case err == nil:
		case c == n.injected:
			return ErrParameters
		case overran:
			return fmt.Errorf("stopped at cell %d, In[%d], which ran longer than %v", i+1, count, n.Timeout)
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted at cell %d, In[%d]", i+1, count)
		case !slices.Contains(c.tags, mayFailTag):
			return fmt.Errorf("stopped at cell %d, In[%d]", i+1, count)
		}
	}
	return nil
}

// runInTime interrupts a cell that runs past the timeout.
func (n *Notebook) runInTime(ctx context.Context, evaluator Evaluator, out *recorder) (overran bool, err error) {
	if n.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, n.Timeout)
		defer cancel()
	}
	err = runCell(ctx, evaluator, out)
	return n.Timeout > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded), err
}

func runCell(ctx context.Context, evaluator Evaluator, out *recorder) error {
	if page, wantsHelp := pager.Help(out.cell.source, evaluator); wantsHelp {
		out.Display(frontend.Bundle{Data: map[string]any{"text/plain": page}}, "")
		return nil
	}
	value, err := outcome.Protect(func() (*frontend.Bundle, error) {
		return evaluator.Execute(ctx, frontend.Cell{Source: out.cell.source, Count: out.cell.count}, flood.Limit(out))
	})
	switch {
	case err != nil:
		out.failure(outcome.Of(err))
	case value != nil:
		out.result(*value)
	}
	return err
}
