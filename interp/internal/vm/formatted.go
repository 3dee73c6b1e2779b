package vm

import (
	"io"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Formatting a traced value gives its number. Reading that text again would
// give a constant, and so a derivative of zero: this file makes it an error.

// numbersShown are the traced values that one call formats.
type numbersShown struct {
	// traces are those of the values that are being differentiated.
	traces []*trace.Trace
	// sizes are their absolute values, unless they are too many to tell apart.
	sizes   []float64
	tooMany bool
}

const maxSizes = 64

// scan adds the traced values in v, and reports whether there is a float64 among them.
func (n *numbersShown) scan(v reflect.Value, w view) (hasTracer bool) {
	s := scanner{tensor: n.add, float: func(p *float64) {
		hasTracer = true
		if trace.Is(*p) && trace.Of(*p) != nil {
			n.add(trace.Value(*p))
		}
	}}
	s.scan(v, w)
	return hasTracer
}

func (n *numbersShown) add(v ir.Value) {
	t := trace.On(v)
	if t == nil || !v.DType().Inexact() {
		return
	}
	if !slices.Contains(n.traces, t) {
		n.traces = append(n.traces, t)
	}
	if v.IsComplex() || v.Device() != nil || len(n.sizes)+v.Size() > maxSizes {
		n.tooMany = true
		return
	}
	for _, x := range v.Array().Float64s() {
		n.sizes = append(n.sizes, math.Abs(x))
	}
}

var numeral = regexp.MustCompile(`\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`)

// numeralsOf returns the numerals in a text that may be the numbers: all of them, if none looks it.
func (n *numbersShown) numeralsOf(text string) []string {
	all := numeral.FindAllString(text, -1)
	alike := slices.DeleteFunc(slices.Clone(all), func(written string) bool {
		return !slices.ContainsFunc(n.sizes, func(x float64) bool { return roundsTo(x, written) })
	})
	if n.tooMany || len(alike) == 0 {
		return all
	}
	return alike
}

// roundsTo reports whether x is within one of the last digit of a numeral.
func roundsTo(x float64, written string) bool {
	digits, exponent, _ := strings.Cut(strings.ToLower(written), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	power, _ := strconv.Atoi(exponent)
	value, _ := strconv.ParseFloat(written, 64)
	return math.Abs(value-x) <= max(math.Pow10(power-len(fraction)), 1e-6*x)
}

// formatted remembers the texts that were made from the values of traces in progress.
type formatted struct {
	any   atomic.Bool // spares the lock
	mu    sync.Mutex
	texts map[*trace.Trace]*texts
}

// texts are those of one trace.
type texts struct {
	numerals map[string]bool
	// countless means that they are too many to remember, so that any numeral may be one.
	countless bool
	// written means that one has gone to a writer, and perhaps to a file.
	written bool
}

const maxNumerals = 1 << 16

func (f *formatted) note(shown numbersShown, text string, written bool) {
	numerals := shown.numeralsOf(text)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forgetEnded()
	for _, t := range shown.traces {
		if f.texts[t] == nil {
			f.texts[t] = &texts{numerals: map[string]bool{}}
		}
		known := f.texts[t]
		known.written = known.written || written
		known.countless = known.countless || len(known.numerals)+len(numerals) > maxNumerals
		for i := 0; i < len(numerals) && !known.countless; i++ {
			known.numerals[numerals[i]] = true
		}
	}
	f.any.Store(true)
}

func (f *formatted) forgetEnded() {
	if f.texts == nil {
		f.texts = map[*trace.Trace]*texts{}
	}
	for t := range f.texts {
		if !t.InProgress() {
			delete(f.texts, t)
		}
	}
	f.any.Store(len(f.texts) > 0)
}

// watchWriter precedes a call, and has what it prints to a writer noted.
func (f *formatted) watchWriter(c *Compiled, shown numbersShown, args []reflect.Value) {
	if len(shown.traces) == 0 || !strings.HasPrefix(c.name, "fmt.Fprint") {
		return
	}
	if to, _ := args[0].Interface().(io.Writer); to != nil && to != io.Writer(os.Stdout) && to != io.Writer(os.Stderr) {
		to = io.MultiWriter(notingWriter{f, shown}, to)
		args[0] = reflect.ValueOf(&to).Elem()
	}
}

type notingWriter struct {
	*formatted
	shown numbersShown
}

func (w notingWriter) Write(text []byte) (int, error) {
	w.note(w.shown, string(text), true)
	return len(text), nil
}

// noteResults follows a call.
func (f *formatted) noteResults(c *Compiled, shown numbersShown, results []reflect.Value) {
	switch {
	case len(shown.traces) == 0 || len(results) == 0:
	case isText(results[0].Type()):
		f.note(shown, textOf(results[0]), false)
	case c.pkgPath == "log/slog": // no numeral, but a slog.Value can give its number back
		f.note(shown, "", false)
	}
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func textOf(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return v.String()
	}
	return string(v.Bytes())
}

// source returns a trace in progress whose texts pass a test, or nil.
func (f *formatted) source(test func(*texts) bool) *trace.Trace {
	if !f.any.Load() {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forgetEnded()
	for t, known := range f.texts {
		if test(known) {
			return t
		}
	}
	return nil
}

func (t *texts) showIn(text string) bool {
	return slices.ContainsFunc(numeral.FindAllString(text, -1), func(n string) bool { return t.countless || t.numerals[n] })
}

// A reading is the kind of text that a compiled function makes numbers of.
type reading uint8

const (
	readsNothing   reading = iota
	readsArguments         // the text among its arguments
	readsStream            // text that it has been given earlier, or gets from a reader
	readsFile
)

var holdsFractions = reaches(func(t reflect.Type) bool {
	return t.Kind() >= reflect.Float32 && t.Kind() <= reflect.Complex128 ||
		t.PkgPath() == "math/big" && t.Name() != "Int" && t.Kind() == reflect.Struct ||
		t.PkgPath() == "time" && t.Name() == "Duration" ||
		tree.IsTensor(t)
}, reflect.TypeFor[error]())

// readingOf takes any function that can turn text into fractions for a parser.
func (c *Compiled) readingOf(signature reflect.Type) reading {
	switch {
	case hasPrefix(c.name, "tensor.Load", "tensor.LoadColumns", "tensor.LoadAll"):
		return readsFile
	case hasPrefix(c.name, "fmt.Fscan", "(slog.Value).Float64", "(slog.Value).Any"), strings.Contains(c.name, "Decoder).Decode"):
		return readsStream
	case c.trust != refused && !strings.Contains(c.name, ").Unmarshal") || strings.Contains(c.name, "Write"):
		return readsNothing
	}
	takesText := false
	yields := slices.ContainsFunc(slices.Collect(signature.Outs()), func(t reflect.Type) bool {
		return holdsFractions(t) && (t.Kind() != reflect.Pointer || t.Elem().PkgPath() == "math/big")
	})
	for t := range signature.Ins() {
		takesText = takesText || isText(t)
		isAny := t == reflect.TypeFor[any]() || t == reflect.TypeFor[[]any]()
		yields = yields || isAny || t.Kind() == reflect.Pointer && tree.IsTensor(t.Elem())
	}
	if takesText && yields {
		return readsArguments
	}
	return readsNothing
}

// checkParsed precedes any call during a trace.
func (f *formatted) checkParsed(c *Compiled, signature reflect.Type, at host.Site, args []reflect.Value) {
	if !f.any.Load() {
		return
	}
	inArguments := func(known *texts) bool {
		return slices.ContainsFunc(args, func(v reflect.Value) bool { return isText(v.Type()) && known.showIn(textOf(v)) })
	}
	reads := c.readingOf(signature)
	from := f.source(func(known *texts) bool {
		if strings.Contains(c.name, "Write") && !known.written {
			known.written = inArguments(known) || strings.Contains(c.name, "csv.")
		}
		return reads == readsStream || reads == readsFile && known.written || reads == readsArguments && inArguments(known)
	})
	if from != nil {
		escapedFrom(from, at, c.name, "its text may have been formatted from a differentiated value",
			"Keep the value as a float64, and round it with math.Round if you must. Parse other text before the call.")
	}
}

// checkKey follows a lookup that has found an element. One that was computed
// earlier, and filed under the text of a number, would pass for a constant.
func (f *formatted) checkKey(fr *Frame, key, element reflect.Value) {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	if key.Kind() != reflect.String || !holdsFractions(element.Type()) {
		return
	}
	from := f.source(func(known *texts) bool { return known.showIn(key.String()) })
	if from == nil {
		return
	}
	var held numbersShown
	held.scan(element, view{sight: fullSight, machine: fr.thread.machine})
	if !slices.Contains(held.traces, from) {
		escapedFrom(from, fr.site(), "a map key", "its text may have been formatted from a differentiated value",
			"A remembered result has no derivative: call the function without its table.")
	}
}
