package interp_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// repeated joins n copies of a text, in which # is the copy's number and @ is the next.
func repeated(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i)), "@", fmt.Sprint(i+1)))
	}
	return b.String()
}

const literalTypes = `type Vec struct{ X, y float32 }
type Row struct { Name string; At Vec; Next *Vec; Tags []uint8; OK bool; Grid [3]complex128; Of map[int]string }
type Rows []*Row
calls := 0
func next() float64 { calls++; return float64(calls) }`

// A large literal takes another way through the compiler than a small one, and must give the same.
func TestALargeLiteralIsItsSmallParts(t *testing.T) {
	n := open(t)
	n.run(literalTypes)
	for _, c := range [][2]string{
		{"[]float64", "#.5e-3, -#, -0.0, 0x1p-2, 010, 'a', 1_0.5, 1.0/3, next(), math.Pi, 1e-400, "},
		{"[]float32", "0.1, 16777217, -#.000000059604644775390626, "},
		{"[]int8", "-128, 127, 1e2, (3*4 - 1), 7/2, "},
		{"[]uint64", "18446744073709551615, #, "},
		{"[]string", "\"a\\n#\", `b`, \"c\" + \"d\", "},
		{"[][]float64", "{#, 2}, nil, {}, {1, next(), 3}, []float64{4}, {2: 1}, "},
		{"[][3]int", "{#}, {1, 2, 3}, [...]int{4, 5, 6}, {calls}, "},
		{"[]any", "#, 1.5, Vec{1, 2}, nil, "},
		{"[]Vec", "{#, 2}, Vec{y: 3}, {}, {X: float32(next())}, "},
		{"Rows", `{"r#", Vec{1, 2}, &Vec{X: 3}, []uint8{4}, true, [3]complex128{1 + 2i, 3}, map[int]string{#: "e"}}, nil, &Row{OK: false}, `},
	} {
		n.run(fmt.Sprintf("calls = 0\nlarge := %s{%s}", c[0], repeated(150, c[1])))
		n.run(fmt.Sprintf("calls = 0\nsmall := slices.Concat(%s)", repeated(150, c[0]+"{"+c[1]+"}, ")))
		same := n.run(`reflect.DeepEqual(large, small) && strings.Count(fmt.Sprint(large), "-0 ") == 0 && cap(large) == len(large)`)
		if same.result != "true" {
			t.Errorf("a large %s differs", c[0])
		}
	}
}

func TestLargeLiteralsInEveryPlace(t *testing.T) {
	n := open(t)
	numbers := repeated(600, "#, ")
	got := n.run(strings.ReplaceAll(`
type Series struct { Name string; Xs []float64 }
var early = [...]int{NUMBERS}
func fresh() [][]float64 { return [][]float64{{NUMBERS}, {NUMBERS}} }
func generic[T int | float64]() []T { return []T{NUMBERS} }
names := map[string]float64{"x": math.Sqrt(4), `+repeated(300, `"k#": #, `)+`}
s := &Series{"s", []float64{NUMBERS}}
fresh()[1][599] = 0
f := func(x float64) float64 { rows := fresh(); rows[0][3] *= x; return rows[0][3] }
fmt.Println(len(early), early[598], fresh()[1][599], generic[float64]()[7], names["x"], names["k299"], len(names), s.Xs[5], Compile(Grad(f))(2))
`, "NUMBERS", numbers)).stdout.String()
	if want := "600 598 599 7 2 299 301 5 3\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestAMistakeInALargeLiteralIsFound(t *testing.T) {
	n := open(t)
	n.run(literalTypes)
	numbers := repeated(600, "1, ")
	for source, want := range map[string]string{
		"[]int8{" + numbers + "\n128, 1}":                                        ":2:1: cannot use 128",
		"[]float64{" + numbers + "\n\"a\", 1}":                                   `:2:1: cannot use "a"`,
		"[]float32{" + numbers + "\n1e39, 1}":                                    ":2:1: cannot use 1e39",
		"[5]int{" + numbers + "}":                                                "out of bounds",
		"[]Vec{" + repeated(300, "{1, 2}, ") + "\n{1}, {}}":                      ":2:3: too few values",
		"map[int]int{" + repeated(300, "#: 1, ") + "\n7: 2}":                     ":2:1: duplicate key 7",
		"true := 1\n[]bool{" + repeated(600, "true, ") + "}":                     "cannot use true",
		"var s string = []int{" + numbers + "}":                                  "cannot use []int{…} (value of type []int) as string",
		"[]Row{" + repeated(300, "{OK: true}, ") + "\n{At: {1, 2}}, {OK: true}}": ":2:6: missing type",
	} {
		err := n.runUntil(context.Background(), source).err
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s… failed with %.200v, want %s", source, err, want)
		}
	}
}

// growths are cells that grow with n.
var growths = map[string]func(n int) []string{
	"slice": func(n int) []string { return []string{"xs := []float64{" + repeated(400*n, "0.#, ") + "}"} },
	"structs": func(n int) []string {
		return []string{"type P struct{ X, Y int }\nps := []P{" + repeated(200*n, "{#, 1}, ") + "}"}
	},
	"tensors": func(n int) []string {
		return []string{"a0 := tensor.Ones(2)\n" + repeated(n, "b#, c# := a#*1, tensor.Abs(-a#)\na@ := (b# + c#).Reshape(2) / 2\n")}
	},
	"types": func(n int) []string {
		return []string{repeated(n, "type T# int\nfunc (T#) M() int { return # }\n"), repeated(n, "_ = any(T#(0).M())\n")}
	},
	"added": func(n int) []string {
		return []string{repeated(n, "type T# int\nv# := any(T#(0))\n"), repeated(n, "func (T#) M() int { return # }\n")}
	},
	"constants": func(n int) []string { return []string{"const (\nfirst = iota\n" + repeated(5*n, "c#\n") + ")"} },
	"variables": func(n int) []string {
		return []string{repeated(n, "var v# = v@ + 1\n") + fmt.Sprintf("var v%d = 0", n)}
	},
}

func allocated(t testing.TB, cells []string) float64 {
	n := open(t)
	defer n.close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, cell := range cells {
		n.run(cell)
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestCompilingGrowsLinearly(t *testing.T) {
	for name, cells := range growths {
		allocated(t, cells(1))
		if ratio := allocated(t, cells(200)) / allocated(t, cells(50)); ratio > 6 {
			t.Errorf("%s: four times the code takes %.1f times the memory", name, ratio)
		}
	}
}

// BenchmarkLargeCells runs each at a size that makes the slice 4 MB of text.
func BenchmarkLargeCells(b *testing.B) {
	for name, cells := range growths {
		b.Run(name, func(b *testing.B) {
			texts := cells(1000)
			for b.Loop() {
				b.ReportMetric(allocated(b, texts)/1e6, "MB-allocated")
			}
		})
	}
}

func TestAnInterruptedCompileChangesNothing(t *testing.T) {
	n := open(t)
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	failure, _ := errors.AsType[*frontend.Error](n.runUntil(ctx, "const c = 1").err)
	if failure == nil || failure.Name != "interrupt" || n.runUntil(context.Background(), "c").err == nil {
		t.Errorf("it ended with %v", failure)
	}
}

func TestAChainThroughGenericCallsHasALimit(t *testing.T) {
	chain := "func same[T any](x T) T { return x }\na0 := tensor.Ones(2)\n" + repeated(60, "a@ := same(a#) + 1\n")
	if err := open(t).runUntil(context.Background(), chain).err; err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Errorf("it ended with %v", err)
	}
}

func TestTheMethodsOfOneTypeHaveALimit(t *testing.T) {
	cell := "type T int\n" + repeated(501, "func (T) M#() {}\n")
	if err := open(t).runUntil(context.Background(), cell).err; err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Errorf("it ended with %v", err)
	}
}
