package vm

import (
	"reflect"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/host"
	"github.com/nabla-go/nabla/internal/trace"
)

// Formatting a traced value gives its number. Parsing that text again would
// give a constant, and so a derivative of zero: this file makes it an error.

// formatted remembers the latest texts that were made from traced values.
type formatted struct {
	sync.Mutex
	pending float64 // the traced value that is being formatted, or 0
	texts   [16]struct {
		text string
		from float64
	}
	next int
}

func (r *Run) noteFormatted(c *Compiled, x float64) {
	if hasPrefix(c.name, "fmt.Sprint", "fmt.Append", "strconv.") {
		r.formatted.Lock()
		defer r.formatted.Unlock()
		r.formatted.pending = x
	}
}

func (r *Run) noteText(results []reflect.Value) {
	f := &r.formatted
	f.Lock()
	defer f.Unlock()
	if !trace.Is(f.pending) || len(results) == 0 {
		return
	}
	if text, ok := textOf(results[0]); ok {
		f.texts[f.next].text, f.texts[f.next].from = text, f.pending
		f.pending, f.next = 0, (f.next+1)%len(f.texts)
	}
}

func textOf(v reflect.Value) (string, bool) {
	if v.Kind() == reflect.String || v.Type() == reflect.TypeFor[[]byte]() {
		return v.Convert(reflect.TypeFor[string]()).String(), true
	}
	return "", false
}

func (r *Run) checkParsed(c *Compiled, at host.Site, args []reflect.Value) {
	if !hasPrefix(c.name, "strconv.ParseFloat", "strconv.ParseComplex", "fmt.Sscan", "json.Unmarshal") {
		return
	}
	text, _ := textOf(args[0])
	r.formatted.Lock()
	texts := r.formatted.texts
	r.formatted.Unlock()
	for _, earlier := range texts {
		if text != "" && strings.TrimSpace(earlier.text) == strings.TrimSpace(text) && isLive(earlier.from) {
			escaped(earlier.from, at, c.name, "its text was formatted from a differentiated value",
				"Keep the value as a float64, and round it with math.Round if you must.")
		}
	}
}

// isLive reports whether x belongs to a trace that is still going on.
func isLive(x float64) (live bool) {
	defer func() { _ = recover() }()
	return trace.Is(trace.Settle(x))
}
