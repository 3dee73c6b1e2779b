package proggen

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"go/format"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp"
)

// Go never frees a type made at run time, so a long run takes several processes:
//
//	for s in $(seq 0 1000 9000); do go test ./interp/internal/proggen -timeout 0 -seed $s -programs 1000 -numerical 1000 -functions 200; done
var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	programs  = flag.Uint64("programs", 200, "how many programs to compare")
	loops     = flag.Uint64("numerical", 200, "how many numerical programs to compare")
	functions = flag.Uint64("functions", 60, "how many float functions to differentiate")
)

// batches yields the seeds in groups that are compiled together.
func batches(count uint64) func(func([]uint64) bool) {
	var seeds []uint64
	for i := range count {
		seeds = append(seeds, *firstSeed+i)
	}
	return slices.Chunk(seeds, 300)
}

// A console keeps what cells print.
type console struct {
	outcome.Discard
	mu     sync.Mutex
	stdout strings.Builder
}

func (c *console) Stream(name, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if name == "stdout" {
		c.stdout.WriteString(text)
	}
}

// cellsOf cuts a program into cells at random, with imports in some.
func cellsOf(p Program, seed uint64) []string {
	r := rand.New(rand.NewPCG(seed, 1))
	cells := []string{Prelude, strings.Join(p.Declarations, "\n")}
	for _, statement := range p.Statements {
		if r.IntN(5) == 0 {
			cells = append(cells, "")
		}
		cells[len(cells)-1] += "\n" + statement
	}
	for i, cell := range cells {
		if r.IntN(2) == 0 {
			cells[i] = importsOf(cell) + cell
		}
	}
	return cells
}

// interpreted returns what cells print in a fresh session, and after that their failure, if any.
func interpreted(cells []string, debugged bool) string {
	session := interp.New()
	defer session.Close()
	if debugged {
		session.Debug([]byte(`{"command": "attach"}`), func(any) {})
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var out console
	for i, cell := range cells {
		_, err := session.Execute(ctx, frontend.Cell{Source: cell, Count: i + 1}, &out)
		if failure, ok := errors.AsType[*frontend.Error](err); ok {
			out.Stream("stdout", "FAILED: "+strings.Join(failure.Lines, " / "))
			break
		}
	}
	out.mu.Lock()
	defer out.mu.Unlock()
	return out.stdout.String()
}

// isDebugged chooses the programs that run with the debugger's stops, which change how they are built.
func isDebugged(seed uint64) bool { return seed%7 == 3 }

// listing is for the report of a failure.
func listing(p Program) string {
	if !testing.Verbose() {
		return "(-v shows the program)"
	}
	text, _ := format.Source([]byte(source(p, "main")))
	return string(text)
}

// readable leaves out the bytes that are not UTF-8, which a notebook shows as U+FFFD.
func readable(output string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(output, ""), "\uFFFD", "")
}

func firstDifference(got, want string) string {
	a, b := append(strings.Split(got, "\n"), "(the end)"), append(strings.Split(want, "\n"), "(the end)")
	line := 0
	for line < min(len(a), len(b))-1 && a[line] == b[line] {
		line++
	}
	return fmt.Sprintf("line %d\nnabla: %s\ngo:    %s", line+1, a[line], b[line])
}

func TestCellsPrintWhatTheCompilerPrints(t *testing.T) {
	compareWithCompiler(t, *programs, New)
}

func TestNumericalCellsPrintWhatTheCompilerPrints(t *testing.T) {
	compareWithCompiler(t, *loops, NewNumerical)
}

// machineCode has the settings that each program is run with: the vm alone, and machine code from the first turn.
var machineCode = []string{"off", "always"}

func compareWithCompiler(t *testing.T, count uint64, generate func(seed uint64) Program) {
	for seeds := range batches(count) {
		t.Run(fmt.Sprint("from seed ", seeds[0]), func(t *testing.T) {
			var batch []Program
			for _, seed := range seeds {
				batch = append(batch, generate(seed))
			}
			for i, want := range compiled(t, Prelude, batch) {
				for _, setting := range machineCode {
					t.Setenv(mir.Setting, setting)
					got := interpreted(cellsOf(batch[i], seeds[i]), isDebugged(seeds[i]) && setting == "off")
					if readable(got) != readable(want) {
						difference := firstDifference(readable(got), readable(want))
						t.Errorf("seed %d, machine code %s, differs at %s\n%s", seeds[i], setting, difference, listing(batch[i]))
					}
				}
			}
		})
	}
}

// differences prints f(x), then for each coordinate a central difference and a
// bound on its error, which is large where f has a jump or a kink near x.
const differences = `
func differences(f func([]float64) float64, x []float64) {
	fmt.Println(f(x))
	for i := range x {
		at := func(step float64) float64 {
			moved := slices.Clone(x)
			moved[i] += step
			return f(moved)
		}
		const h = 1e-5
		central, wide := (at(h)-at(-h))/(2*h), (at(2*h)-at(-2*h))/(4*h)
		forward := (4*at(h) - at(2*h) - 3*at(0)) / (2 * h)
		fmt.Println(central, math.Abs(central-wide)+math.Abs(central-forward))
	}
}
`

// derivatives prints the plain and the traced value, then each partial
// derivative by reverse and by forward mode.
const derivatives = `
y, gradient := ValueAndGrad(%[1]s)(%#[2]v)
fmt.Println(%[1]s(%#[2]v), y)
for i, reverse := range gradient {
	direction := make([]float64, len(gradient))
	direction[i] = 1
	_, forward := JVP(%[1]s, %#[2]v, direction)
	fmt.Println(reverse, forward)
}`

func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*(1+math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

// checkDerivatives returns how many derivatives other than 0 the differences could confirm.
func checkDerivatives(got, want string) (confirmed int, err error) {
	nabla, compiler := strings.NewReader(got), strings.NewReader(want)
	var plain, traced, value float64
	_, _ = fmt.Fscan(compiler, &value)
	if _, err := fmt.Fscan(nabla, &plain, &traced); err != nil {
		return 0, errors.New(got)
	}
	if !near(plain, value, 0) || !near(traced, value, 1e-9) {
		return 0, fmt.Errorf("the value is %v plain and %v traced, but %v compiled", plain, traced, value)
	}
	for i := range Arity {
		var reverse, forward, difference, bound float64
		_, _ = fmt.Fscan(compiler, &difference, &bound)
		if _, err := fmt.Fscan(nabla, &reverse, &forward); err != nil {
			return 0, errors.New(got)
		}
		if !(bound <= 1e-6*(1+math.Abs(difference))) {
			continue
		}
		if !near(reverse, difference, 1e-5) || !near(forward, reverse, 1e-9) {
			return 0, fmt.Errorf("derivative %d is %v in reverse and %v forward, but %v by differences", i, reverse, forward, difference)
		}
		if difference != 0 {
			confirmed++
		}
	}
	return confirmed, nil
}

// curvatures prints second derivatives, by every order of the two modes.
const curvatures = `
along := []float64{0.3, -0.7, 0.5}
slope := func(x []float64) float64 { _, d := JVP(%[1]s, x, along); return d }
dot := func(x []float64) float64 { g := Grad(%[1]s)(x); return g[0]*along[0] + g[1]*along[1] + g[2]*along[2] }
for _, x := range slices.Concat(HVP(%[1]s, %#[2]v, along), Grad(slope)(%#[2]v), Grad(dot)(%#[2]v), Hessian(%[1]s)(%#[2]v).Float64s()) {
	fmt.Println(x)
}`

// sameNumbers returns an error unless two outputs agree to rounding.
func sameNumbers(output, expected string) error {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \n[]", r) }
	got, want := strings.FieldsFunc(output, isSeparator), strings.FieldsFunc(expected, isSeparator)
	largest := 0.0
	for _, word := range want {
		if x, _ := strconv.ParseFloat(word, 64); math.Abs(x) < math.MaxFloat64 {
			largest = max(largest, math.Abs(x))
		}
	}
	same := func(a, b string) bool {
		x, errA := strconv.ParseFloat(a, 64)
		y, errB := strconv.ParseFloat(b, 64)
		return a == b || errA == nil && errB == nil && (near(x, y, 1e-9) || math.Abs(x-y) < 1e-12*largest)
	}
	if !slices.EqualFunc(got, want, same) {
		return fmt.Errorf("got\n%v\nwant\n%v", got, want)
	}
	return nil
}

func TestGradientsMatchFiniteDifferences(t *testing.T) { compareDerivatives(t, NewFunction) }

func TestDerivativesOfLoopsMatchSingleOperationsAndDifferences(t *testing.T) {
	compareDerivatives(t, NewNumericalFunction)
}

func compareDerivatives(t *testing.T, generate func(seed uint64) (Program, string)) {
	confirmed := 0
	for seeds := range batches(*functions) {
		var batch []Program
		var calls []string
		for _, seed := range seeds {
			p, name := generate(seed)
			r, x := rand.New(rand.NewPCG(seed, 2)), make([]float64, Arity)
			for i := range x {
				x[i] = r.NormFloat64()
			}
			p.Statements = []string{fmt.Sprintf("differences(%s, %#v)", name, x)}
			batch, calls = append(batch, p), append(calls, fmt.Sprintf(derivatives+curvatures, name, x))
		}
		for i, want := range compiled(t, Prelude+differences, batch) {
			cells := cellsOf(Program{batch[i].Declarations, calls[i : i+1]}, seeds[i])
			t.Setenv(mir.Setting, "off")
			single := interpreted(cells, isDebugged(seeds[i]))
			t.Setenv(mir.Setting, "always")
			blocks := interpreted(cells, false)
			count, err := checkDerivatives(single, want)
			confirmed += count
			if err := cmp.Or(err, sameNumbers(blocks, single)); err != nil {
				t.Errorf("seed %d: %v\n%s", seeds[i], err, listing(batch[i]))
			}
		}
	}
	all := Arity * int(*functions)
	if t.Logf("differences confirmed %d derivatives of %d", confirmed, all); all > 30 && confirmed < all/2 {
		t.Error("the generated functions are too flat or too rough to test much")
	}
}
