package interp_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/interp"
)

// A notebook is a session with the test's side of it.
type notebook struct {
	*interp.Session
	t     testing.TB
	count int
	input []string
	close func()
}

func open(t testing.TB) *notebook {
	n := &notebook{Session: interp.New(), t: t}
	n.close = sync.OnceFunc(n.Close)
	t.Cleanup(n.close)
	return n
}

// An output is all that came of a cell.
type output struct {
	outcome.Discard
	notebook       *notebook
	mu             sync.Mutex
	stdout, stderr strings.Builder
	bundles        []frontend.Bundle
	events         []string
	result         string
	err            error
}

func (n *notebook) runUntil(ctx context.Context, source string) *output {
	n.count++
	out := &output{notebook: n}
	var result *frontend.Bundle
	if result, out.err = n.Execute(ctx, frontend.Cell{Source: source, Count: n.count}, out); result != nil {
		out.result, _ = result.Data["text/plain"].(string)
		for _, b := range append([]frontend.Bundle{*result}, result.After...) {
			out.Display(b, "")
		}
	}
	return out
}

// run runs a cell that must not fail.
func (n *notebook) run(source string) *output {
	n.t.Helper()
	out := n.runUntil(context.Background(), source)
	if out.err != nil {
		n.t.Fatalf("%s\nfailed: %v", source, out.err)
	}
	return out
}

func (o *output) Stream(name, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	map[string]*strings.Builder{"stdout": &o.stdout, "stderr": &o.stderr}[name].WriteString(text)
	o.events = append(o.events, name)
}

func (o *output) Display(b frontend.Bundle, _ string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.bundles, o.events = append(o.bundles, b), append(o.events, "display")
}

func (o *output) Input(ctx context.Context, _ string) (line string, err error) {
	if len(o.notebook.input) == 0 {
		<-ctx.Done()
		return "", ctx.Err()
	}
	line, o.notebook.input = o.notebook.input[0], o.notebook.input[1:]
	return line, nil
}

// holds reports whether some output is as the line "MIME: text" says.
func (o *output) holds(line string) bool {
	mime, text, _ := strings.Cut(line, ": ")
	return slices.ContainsFunc(o.bundles, func(b frontend.Bundle) bool {
		return b.Data[mime] != nil && strings.Contains(fmt.Sprintf("%s", b.Data[mime]), text)
	})
}

// Update counts as one more output.
func (o *output) Update(b frontend.Bundle, id string) { o.Display(b, id) }
