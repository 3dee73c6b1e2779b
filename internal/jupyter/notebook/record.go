package notebook

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
)

// A Terminal is where a run shows its outputs as text, and gets its input.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

// A recording is what the cells of one run share.
type recording struct {
	Terminal
	// typed yields the lines of In, which is not read until a cell asks.
	typed func() <-chan string

	mu       sync.Mutex
	displays map[string][]*output
	// ended keeps goroutines that outlive the run away from the notebook.
	ended bool
}

func newRecording(terminal Terminal) *recording {
	return &recording{Terminal: terminal, displays: map[string][]*output{}, typed: sync.OnceValue(func() <-chan string {
		typed := make(chan string)
		go sendLines(terminal.In, typed)
		return typed
	})}
}

func sendLines(in io.Reader, typed chan<- string) {
	defer close(typed)
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadString('\n')
		if line != "" {
			typed <- strings.TrimRight(line, "\r\n")
		}
		if err != nil {
			return
		}
	}
}

func (r *recording) end() { r.change(func() { r.ended = true }) }

func (r *recording) change(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		do()
	}
}

// A recorder is the frontend of one cell.
type recorder struct {
	*recording
	cell         *cell
	clearsOnNext bool
}

func (r *recorder) Stream(name, text string) {
	r.change(func() { r.stream(name, text) })
}

func (r *recorder) stream(name, text string) {
	if text == "" {
		return
	}
	last := len(r.cell.outputs) - 1
	if r.clearsOnNext || last < 0 || r.cell.outputs[last].stream != name {
		r.add(&output{kind: "stream", stream: name})
	}
	r.cell.outputs[len(r.cell.outputs)-1].text.WriteString(text)
	if name == "stderr" {
		fmt.Fprint(r.Err, text)
	} else {
		fmt.Fprint(r.Out, text)
	}
}

func (r *recorder) add(o *output) {
	if r.clearsOnNext {
		r.cell.outputs, r.clearsOnNext = nil, false
	}
	r.cell.outputs = append(r.cell.outputs, o)
}

// show prints b and passes its fields to keep.
func (r *recorder) show(b frontend.Bundle, keep func(fields map[string]any)) {
	if len(b.Comms) > 0 {
		b.Data = map[string]any{"text/plain": b.Data["text/plain"]} // a widget without its kernel shows as an error
	}
	fields, err := bundleFields(b)
	r.change(func() {
		if err != nil {
			r.stream("stderr", fmt.Sprintf("An output cannot be shown: %v\n", err))
			return
		}
		terminal := r.Out
		if b.IsWarning {
			terminal = r.Err
		}
		if text, _ := b.Data["text/plain"].(string); text != "" {
			fmt.Fprintln(terminal, strings.TrimSuffix(text, "\n"))
		}
		keep(fields)
	})
}

func (r *recorder) Display(b frontend.Bundle, id string) {
	r.show(b, func(fields map[string]any) {
		shown := &output{kind: "display_data", fields: fields}
		r.add(shown)
		if id != "" {
			r.displays[id] = append(r.displays[id], shown)
		}
	})
}

func (r *recorder) Update(b frontend.Bundle, id string) {
	r.show(b, func(fields map[string]any) {
		for _, shown := range r.displays[id] {
			maps.Copy(shown.fields, fields)
		}
	})
}

func (r *recorder) Clear(wait bool) {
	r.change(func() {
		if r.clearsOnNext = wait; !wait {
			r.cell.outputs = nil
		}
	})
}

func (r *recorder) Input(ctx context.Context, prompt string) (string, error) {
	r.Stream("stdout", prompt)
	select {
	case line, open := <-r.typed():
		if !open {
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (r *recorder) result(b frontend.Bundle) {
	r.show(b, func(fields map[string]any) {
		fields["execution_count"] = r.cell.count
		r.add(&output{kind: "execute_result", fields: fields})
	})
	for _, next := range b.After {
		r.Display(next, "")
	}
}

func (r *recorder) failure(report outcome.Report) {
	r.change(func() {
		r.add(&output{kind: "error", fields: report.Content()})
		fmt.Fprintln(r.Err, strings.Join(report.Lines, "\n"))
	})
}
