package interp_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"
)

func TestDebuggerSteps(t *testing.T) {
	n := open(t)
	n.run(`func square(x int) int {
	y := x * x
	return y
}
square(1)`) // so it is compiled before the debugger comes
	d := attach(n)
	d.start(d.breakAt(`func total(n int) (sum int) {
	for i := range n { // stop if sum == 0 && n == 2
		if i == 0 {
			continue
		} else if i > 0 {
			sum += square(i) + square(2)
		}
	}
	return
}
total(2)`))
	d.wantPause("total:2 the cell:11")
	d.wantLocals("n = 2; sum = 0")
	d.move("next", "total:3 the cell:11")
	d.move("next", "total:4 the cell:11")
	d.move("next", "total:3 the cell:11")
	d.wantLocals("n = 2; sum = 0; i = 1")
	d.move("next", "total:5 the cell:11")
	d.move("stepIn", "total:6 the cell:11")
	d.move("stepIn", "square:2 total:6 the cell:11")
	d.wantLocals("x = 1")
	d.move("next", "square:3 total:6 the cell:11")
	d.wantLocals("x = 1; y = 1")
	d.move("stepOut", "total:6 the cell:11")
	d.move("next", "total:2 the cell:11")
	d.move("next", "total:9 the cell:11")
	d.wantLocals("n = 2; sum = 5")
	d.move("next", "the cell:11")
	d.ask("next", nil, nil)
	d.wantEnd("5")
}

func TestDebuggerStepsOverAnIterator(t *testing.T) {
	d := attach(open(t))
	d.start(d.breakAt(`func two(yield func(int) bool) {
	_ = yield(1) && yield(2)
}
func f() int {
	sum := 0 // stop
	for i := range two {
		sum += i
	}
	return sum
}
f()`))
	d.wantPause("f:5 the cell:11")
	d.move("next", "f:6 the cell:11")
	for _, line := range []string{"7", "6", "7"} {
		d.move("next", "f:"+line+" two:2 f:6 the cell:11")
	}
	d.wantLocals("sum = 1; i = 2")
	d.move("next", "f:6 two:2 f:6 the cell:11")
	d.move("next", "f:9 the cell:11")
	d.finish("3")
}

func TestDebuggerShowsWhatIsInScope(t *testing.T) {
	d := attach(open(t))
	d.start(d.breakAt(`type Node struct { Next *Node; tags map[string]int }
func (n *Node) visit(unused any, _ int) {
	x := "outer"
	var keep []func() int
	for i := 0; i < 2; i++ {
		keep = append(keep, func() int {
			return i // stop
		})
		switch x := unused.(type) {
		case int:
			_ = x
		case float32:
			_ = x // stop if i == 1
		}
	}
	late := keep[0]()
	_, _ = x, late
}
func first[T any](xs []T) T {
	x := xs[0]
	return x // stop
}
ring, long := &Node{tags: map[string]int{"b": 2, "a": 1}}, make([]int, 250)
ring.Next = ring
_, err := os.Open("none")
ring.visit(float32(0.1), 0)
first([]time.Duration{time.Second})`))
	d.wantPause("Node.visit:13 the cell:26")
	locals := d.open(0, "Locals")
	d.want(locals[strings.Index(locals, "; unused"):], "; unused = 0.1; keep = []func() int{func() int, func() int}; i = 1; x = 0.1")
	d.want(d.open(0, "Locals", "n", "Next", "Next", "tags"), `["a"] = 1; ["b"] = 2`)
	d.want(d.open(0, "Globals", "long"), "[0:100] = …; [100:200] = …; [200:250] = …")
	d.want(d.evaluate(1, "err"), "open none: no such file or directory")
	d.move("continue", "a func literal in Node.visit:7 Node.visit:16 the cell:26")
	d.wantLocals("i = 0")
	if caller := d.open(1, "Locals"); !strings.Contains(caller, `x = "outer"`) || strings.Contains(caller, "late") {
		t.Error(caller)
	}
	d.move("continue", "first:21 the cell:27")
	d.wantLocals("xs = []time.Duration{1s}; x = 1s")
	d.want(d.evaluate(0, "x.Seconds() * 2"), "2")
	d.finish("1s")
}

func TestDebuggerEvaluatesInAFrame(t *testing.T) {
	d := attach(open(t))
	d.start(d.breakAt(`k, x := 10, "global"
func deep(n int) int { return deep(n+1) + 1 }
func f(x int) int {
	type pair struct{ a, b int }
	p := pair{1, 2}
	return x + p.b // stop
}
f(3)`))
	d.wantPause("f:6 the cell:8")
	for _, c := range [][2]string{
		{"x*k + p.b", "32"},
		{"slices.IndexFunc([]int{1, 3}, func(i int) bool { return i == x })", "1"},
		{"f(0)", "2"},
		{"k := 7; k", "7"},
		{"y", "error: undefined: y"},
		{"x +", "error: syntax error: expected operand, found the end of the cell"},
		{"[]int{}[x]", "error: panic: runtime error: index out of range [3] with length 0"},
		{"os.Exit(1)", "error: os.Exit(1) ended the cell"},
		{"x = 40", ""},
		{"k", "10"},
	} {
		d.want(d.evaluate(0, c[0]), c[1])
	}
	d.want(d.evaluate(1, "x"), `"global"`)
	d.finish("42")
}

func TestDebuggerLeavesADerivativeAlone(t *testing.T) {
	d := attach(open(t))
	d.start(d.breakAt(`type P struct{ X float64; W tensor.Tensor }
func f(p P) float64 {
	c, y := 2.0, p.X*p.X
	return c*y + p.W.Sum().Float64() // stop if y == 9 && math.Float64bits(p.X) != 0
}
Grad(f)(P{3, tensor.Of([]float64{1, 2})}).X`))
	d.wantPause("f:4 the cell:6")
	d.wantLocals("p = P{X: 3, W: [1 2]} (differentiated); c = 2; y = 9 (differentiated)")
	d.want(d.open(0, "Locals", "p", "W"), "[0] = 1 (differentiated); [1] = 2 (differentiated)")
	d.want(d.evaluate(0, "math.Float64bits(y) >> 52"), "1026")
	d.want(d.evaluate(0, "p.W.Float64s()"), "[]float64{1, 2}")
	var view struct{ Data map[string]string }
	d.ask("richInspectVariables", object{"variableName": "p.W", "frameId": 1}, &view)
	if !strings.Contains(view.Data["text/html"], "<table") {
		t.Errorf("the rich view is %v", view.Data)
	}
	d.finish("12")
}

func TestDebuggerStopsInALoopThatWasHot(t *testing.T) {
	const code = `func spin(n int) float64 {
	sum := 0.0
	for i := range n {
		sum += float64(i) // stop if i == 5000
	}
	return sum
}
twice := Compile(func(x float64) float64 { return x * spin(6000) })
spin(300_000) + twice(1)`
	n := open(t)
	n.run(code)
	d := attach(n)
	d.breakAt(code)
	d.start("spin(10_000)")
	d.wantPause("spin:4 the cell:1")
	d.wantLocals("n = 10000; sum = 1.24975e+07; i = 5000")
	d.finish("4.9995e+07")
	d.start("twice(0)")
	d.wantPause("spin:4 a func literal:8 the cell:1")
	d.ask("disconnect", nil, nil)
	d.wantEnd("0")
	d.start("spin(10_000)")
	d.wantEnd("4.9995e+07")
}

// Bundled generic functions have no stops, and so still become machine code.
func TestDebuggerStopsInTheCallbackOfAHotLoop(t *testing.T) {
	const code = `xs := make([]int, 300_000)
xs[299_990] = 1
func isTwo(x int) bool {
	if x == 1 {
		return false // stop
	}
	return x == 2
}
slices.IndexFunc(xs, isTwo)`
	n := open(t)
	n.run(code)
	d := attach(n)
	d.breakAt(code)
	d.start("slices.IndexFunc(xs, isTwo)")
	d.wantPause("isTwo:5 the cell:1")
	d.wantLocals("x = 1")
	d.finish("-1")
}

func TestDebuggerStopsInALongLoopUnderGrad(t *testing.T) {
	const code = `func sum(x float64) (s float64) {
	for i := range 100_000 {
		s += x * x
		if i == 99_998 {
			continue // stop
		}
	}
	return s
}
Grad(sum)(2)`
	n := open(t)
	n.run(code)
	d := attach(n)
	d.start(d.breakAt(code))
	d.wantPause("sum:5 the cell:10")
	d.wantLocals("x = 2 (differentiated); s = 399996 (differentiated); i = 99998")
	d.finish("400000")
}

func TestDebuggerStopsWhereCodeAsks(t *testing.T) {
	const code = "for i := range 9 { if i == 5 { runtime.Breakpoint() } }"
	n := open(t)
	n.run(code)
	d := attach(n)
	d.start(code)
	d.wantPause("the cell:1")
	d.wantLocals("i = 5")
	d.finish("")
}

func TestDebuggerStopsAtPanics(t *testing.T) {
	d := attach(open(t))
	d.run(`func at(x float64, i int) float64 { return []float64{x}[i] }
func safely() { defer func() { recover() }(); at(0, 1) }
func tidily() { defer func() {}(); at(0, 2) }`)
	d.ask("setExceptionBreakpoints", object{"filters": []string{"uncaught"}}, nil)
	d.start("safely(); Grad(func(x float64) float64 { return at(x, 3) })(0.5)")
	d.wantPause("at:1 a func literal:1 the cell:1")
	d.wantLocals("(paused) = panic: runtime error: index out of range [3] with length 1; x = 0.5 (differentiated); i = 3")
	d.finish("index out of range [3]")
	d.start("tidily()")
	d.wantPause("at:1 tidily:3 the cell:1")
	d.finish("index out of range [2]")

	d.ask("setExceptionBreakpoints", object{"filters": []string{"raised"}}, nil)
	d.start("safely()")
	d.wantPause("at:1 safely:2 the cell:1")
	d.finish("")
}

func TestDebuggerStopsAtTheFirstNaN(t *testing.T) {
	d := attach(open(t))
	d.ask("setExceptionBreakpoints", object{"filters": []string{"nan"}}, nil)
	for _, c := range []struct{ code, stack, says string }{
		{"z := 0.0\nunset := math.NaN()\nz/z + unset", "the cell:3", "0 / 0 gave NaN"},
		{"Grad(func(x float64) float64 {\ny := x * 2\nreturn math.Log(-y) })(1)\nmath.NaN()", "a func literal:3 the cell:3", "math.Log(-2) gave NaN"},
		{"tensor.Sqrt(tensor.Of([]float32{1, -1})).Sum().Float64()", "the cell:1", "tensor.Sqrt([1 -1]) gave NaN"},
		{"Grad(func(x float64) float64 { return math.Sqrt(x*x*x) - math.Sqrt(x) + math.Sqrt(x) })(0)", "the cell:1", "this call gave NaN"},
	} {
		d.start(c.code)
		d.want(d.wantPause(c.stack).Text, c.says)
		d.finish("NaN")
	}
}

func TestDebuggerHoldsAllGoroutines(t *testing.T) {
	d := attach(open(t))
	d.start(d.breakAt(`counts, started, never := map[int]int{}, make(chan bool), make(chan bool)
func waiter() {
	never <- true; <-never
}
go waiter(); <-never
go func() {
	for i := 0; ; i++ {
		counts[i%2]++
		if i == 9 { close(started) }
	}
}()
<-started
select {} // stop`))
	d.wantPause("the cell:13")
	before := d.open(0, "Globals", "counts")
	time.Sleep(10 * time.Millisecond)
	d.want(d.open(0, "Globals", "counts"), before)
	var threads dap.ThreadsResponseBody
	d.ask("threads", nil, &threads)
	if all := d.open(0, "Goroutines"); len(threads.Threads) != 3 || !strings.Contains(all, "in waiter at In[1]:") {
		t.Errorf("got %v, and %s", threads, all)
	}
	d.ask("continue", nil, nil)
	for range 20 {
		d.ask("inspectVariables", nil, nil) // which would end the process, if it read the map
	}
	d.ask("pause", nil, nil)
	d.want(d.wantPause("the cell:13").Reason, "pause")
	d.interrupt()
	d.wantEnd("interrupted")
	d.start("1")
	d.wantEnd("1")
}

func TestDebuggerStopsInImportedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const file = `package lab

var Twice = func(x int) int {
	return 2 * x // stop
}

func Last[T any](xs ...T) T {
	// stop
	return xs[len(xs)-1]
}
`
	for name, text := range map[string]string{"go.mod": "module lab\n\ngo 1.26\n", "lab.go": file} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	n := open(t)
	n.run("import \"lab\"\nlab.Twice(lab.Last(1))")
	d := attach(n)
	var files dap.ModulesResponseBody
	d.ask("modules", nil, &files)
	var text dap.SourceResponseBody
	d.ask("source", object{"source": object{"path": files.Modules[0].Path}}, &text)
	d.breakIn(files.Modules[0].Path, text.Content)
	d.start("lab.Twice(lab.Last(1, 21))")
	d.wantPause("Last:9 the cell:1")
	d.want(d.evaluate(0, "xs[1]"), "21")
	d.move("continue", "a func literal in init:4 the cell:1")
	d.want(d.frames(d.thread)[0].Source.Path, files.Modules[0].Path)
	d.finish("42")
}

func TestDebuggerRefusesBadRequests(t *testing.T) {
	d := attach(open(t))
	for command, arguments := range map[string]object{
		"fly":                     nil,
		"next":                    nil,
		"pause":                   nil,
		"stackTrace":              {"threadId": "one"},
		"variables":               {"variablesReference": 7},
		"source":                  nil,
		"setExceptionBreakpoints": {"filters": []string{"all"}},
	} {
		if d.try(command, arguments, nil) == "" {
			t.Errorf("%s %v succeeds", command, arguments)
		}
	}
	d.start(d.breakAt("1 // stop if nothing"))
	d.want(d.wantPause("the cell:1").Text, "the condition nothing failed: undefined: nothing")
	d.finish("1")
}
