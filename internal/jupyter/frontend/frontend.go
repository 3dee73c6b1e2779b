// Package frontend holds what the evaluator, the display library and a
// notebook client pass between them, so that none has to import another.
package frontend

import (
	"context"
	"sync/atomic"
)

// A Bundle is one value in several MIME types. Text is a string, a binary
// image is a []byte, and a JSON type is anything that encoding/json writes.
type Bundle struct {
	Data     map[string]any
	Metadata map[string]any
	// Comms are opened when the bundle is displayed. A frontend without comms shows only its plain text.
	Comms []Comm
	// After holds further outputs of the same value, such as the plot under a series.
	// Only a cell's result has them. Each is shown as a display of its own.
	After []Bundle
	// IsWarning has a terminal print the text on standard error.
	IsWarning bool
	// Pinned has the output shown again after a Clear, until an update that is not pinned or the end of its cell.
	Pinned bool
}

// Plain returns the output that is only some text.
func Plain(text string) Bundle { return Bundle{Data: map[string]any{"text/plain": text}} }

// A Frontend receives a cell's outputs, in order. It is safe for concurrent
// use, and stays usable after its cell ends, since goroutines outlive cells.
type Frontend interface {
	// Stream appends whole UTF-8 text to "stdout" or "stderr".
	Stream(name, text string)
	// Display shows b. An id other than "" lets Update replace it.
	Display(b Bundle, id string)
	Update(b Bundle, id string)
	// Clear removes the cell's outputs: at once, or when the next one comes.
	Clear(wait bool)
	// Input asks for one line, without its newline. It fails if the client
	// takes no input, or when ctx ends.
	Input(ctx context.Context, prompt string) (string, error)
}

// A Cell is a request to run code.
type Cell struct {
	Source string
	// Count is the n of In[n], or 0 for code that is kept out of the history.
	Count int
	// Call, if set, runs in place of Source. It is how a widget calls the user's function.
	Call func()
	// Reset, if set, is called when the cell has made the session forget all its definitions.
	Reset func()
}

// An Error is how a cell failed.
type Error struct {
	Name    string   // the kind of failure, such as "panic"
	Message string   // one line
	Lines   []string // the whole report, as the user should see it
}

func (e *Error) Error() string { return e.Message }

// A Completion offers Matches in place of the bytes [Start, End) of a source.
type Completion struct {
	Start, End int
	Matches    []Match
}

// A Match is one way to complete a name.
type Match struct {
	Text      string
	Kind      string // "function", "variable", "type", "module", …
	Signature string
}

// Completeness says whether a console should run what was typed so far.
type Completeness string

// The values are those of Jupyter's is_complete_reply.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

var current atomic.Pointer[Frontend]

// Current returns the frontend of the latest cell, or nil in a compiled program.
func Current() Frontend {
	if f := current.Load(); f != nil {
		return *f
	}
	return nil
}

// SetCurrent makes f the frontend that Current returns.
func SetCurrent(f Frontend) { current.Store(&f) }
