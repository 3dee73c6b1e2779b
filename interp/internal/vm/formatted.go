package vm

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Formatting a traced value gives its number. Parsing that text again would
// give a constant, and so a derivative of zero: this file makes it an error.

// formatted remembers the numerals in texts that were made from traced values.
type formatted struct {
	sync.Mutex
	pending  float64            // the traced value that is being formatted, or 0
	numerals map[string]float64 // with a traced value from the same text
}

const (
	// anyNumeral stands for text that went to a writer, or is too much to remember.
	anyNumeral  = ""
	maxNumerals = 4096
)

var numeral = regexp.MustCompile(`\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`)

func (f *formatted) remember(numerals []string, from float64) {
	if f.numerals == nil {
		f.numerals = map[string]float64{}
	}
	if len(f.numerals)+len(numerals) > maxNumerals {
		clear(f.numerals)
		numerals = []string{anyNumeral}
	}
	for _, n := range numerals {
		f.numerals[n] = from
	}
}

// noteFormatted precedes a call that formats x.
func (f *formatted) noteFormatted(c *Compiled, args []reflect.Value, x float64) {
	f.Lock()
	defer f.Unlock()
	if hasPrefix(c.name, "fmt.Sprint", "fmt.Append", "strconv.") {
		f.pending = x
	} else if strings.HasPrefix(c.name, "fmt.Fprint") && args[0].Interface() != os.Stdout && args[0].Interface() != os.Stderr {
		f.remember([]string{anyNumeral}, x)
	} else if hasPrefix(c.name, "slog.Float64", "slog.Any", "slog.Group") {
		f.remember([]string{"slog"}, x) // no numeral, but a slog.Value can give its number back
	}
}

// noteText follows that call.
func (f *formatted) noteText(results []reflect.Value) {
	f.Lock()
	defer f.Unlock()
	if trace.Is(f.pending) && len(results) > 0 && isText(results[0]) {
		f.remember(numeralsIn(results[0]), f.pending)
		f.pending = 0
	}
}

// noteMessage follows the making of an error whose message may show x.
func (f *formatted) noteMessage(message string, x float64) {
	f.Lock()
	defer f.Unlock()
	f.remember(numeral.FindAllString(message, -1), x)
}

func isText(v reflect.Value) bool {
	return v.Kind() == reflect.String || v.Type() == reflect.TypeFor[[]byte]()
}

func numeralsIn(text reflect.Value) []string {
	return numeral.FindAllString(text.Convert(reflect.TypeFor[string]()).String(), -1)
}

// checkParsed precedes any call during a trace.
func (f *formatted) checkParsed(c *Compiled, at host.Site, args []reflect.Value) {
	var numerals []string
	streamed := hasPrefix(c.name, "fmt.Fscan", "(*json.Decoder).Decode", "(slog.Value).Float64", "(slog.Value).Any")
	if hasPrefix(c.name, "strconv.ParseFloat", "strconv.ParseComplex", "fmt.Sscan", "json.Unmarshal",
		"big.ParseFloat", "(*big.Float).SetString", "(*big.Float).Parse", "(*big.Rat).SetString") {
		numerals = numeralsIn(args[slices.IndexFunc(args, isText)])
	} else if !streamed {
		return
	}
	f.Lock()
	defer f.Unlock()
	for n, from := range f.numerals {
		if !isLive(from) {
			delete(f.numerals, n)
		} else if streamed || n == anyNumeral || slices.Contains(numerals, n) {
			escaped(from, at, c.name, "its text may have been formatted from a differentiated value",
				"Keep the value as a float64, and round it with math.Round if you must. Parse other text before the call.")
		}
	}
}

// isLive reports whether x belongs to a trace that is still going on.
func isLive(x float64) (live bool) {
	defer func() { _ = recover() }()
	return trace.Is(trace.Settle(x))
}
