package gosource

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

// gradient returns the sample that gives the gradient of the sum of another's result.
func gradient(s irtest.Sample) irtest.Sample {
	p, b := s.Program, ir.Extend(s.Program)
	l := derive.Of(p, derive.Reverse, derive.All(len(p.Inputs)), derive.All(1))
	var reads, outputs []ir.Value
	for _, r := range l.Residuals {
		reads = append(reads, b.Value(r))
	}
	for _, v := range l.Replay(reads, []ir.Value{b.Value(p.Outputs[0])}) {
		if v.Present() {
			outputs = append(outputs, v)
		}
	}
	return irtest.Sample{Name: "gradient of " + s.Name, Program: b.Finish(outputs).Simplify(), X: s.X}
}

// awkward returns programs whose constants and names Go would take amiss.
func awkward() (samples []irtest.Sample) {
	for i, f := range []func(x ir.Value) ir.Value{
		func(x ir.Value) ir.Value { return x.Sub(x.Neg().Neg().Sub(ir.Float(-2))).Div(x.Mul(ir.Float(3))) },
		func(x ir.Value) ir.Value { return x.Div(ir.Float(math.Copysign(0, -1))) },
		func(x ir.Value) ir.Value { return x.Div(ir.Float(0)).Add(ir.Float(math.Inf(1))) },
		func(x ir.Value) ir.Value { return x.ZerosLike().Add(ir.Float(1)).Div(ir.Float(2)).Mul(x) },
		func(x ir.Value) ir.Value { return ir.Apply(ir.OpPolygamma, x.Neg(), ir.Float(3)) },
		func(x ir.Value) ir.Value { return ir.Apply(ir.OpLog, x.Neg()) },
		func(x ir.Value) ir.Value {
			return x.Broadcast(1, 1).MatMul(x.Broadcast(1, 3)).Along(ir.OpCumSum, 0).Sum(0, 1)
		},
	} {
		x := []ir.Value{ir.Float(0.7)}
		samples = append(samples, irtest.Sample{Name: fmt.Sprint("awkward ", i), Program: irtest.Build(func(x []ir.Value) ir.Value { return f(x[0]) }, x...), X: x})
	}
	return samples
}

func argument(v ir.Value) string {
	if v.Rank() == 0 {
		return literal(v).text
	}
	text := goType(v.Type()) + "{"
	for i := range v.Size() {
		text += literal(v.Block(i, nil)).text + ", "
	}
	return text + "}"
}

func TestEveryOperationCompilesAndGivesTheProgramsNumbers(t *testing.T) {
	samples := awkward()
	for _, dtype := range []array.DType{array.Float64, array.Int64, array.Bool} {
		samples = append(samples, irtest.Samples(irtest.Seeded(1), dtype)...)
	}
	for _, s := range samples {
		if s.Program.Type(s.Program.Outputs[0]).DType == array.Float64 && s.X[0].DType() == array.Float64 {
			samples = append(samples, gradient(s))
		}
	}
	names := []naming.Leaf{{Name: "math"}, {Name: "i0"}, {Name: `p["a b"].len`}, {Name: "where"}}
	var written []irtest.Sample
	var functions, calls strings.Builder
	for _, s := range samples {
		name, source := fmt.Sprint("f", len(written)), ""
		if err := fault.Catch(func() { source = Function(name, naming.Of(s.Program, names)) }); err != nil {
			refusedByName := regexp.MustCompile(`linear algebra|computes in|uses (ArgSort|Conv),`).MatchString(err.Error())
			if !refusedByName && strings.HasSuffix(s.Name, "/float64") && !strings.Contains(s.Name, "convert") {
				t.Errorf("%s: %v", s.Name, err)
			}
			continue
		}
		if len(s.Program.Outputs) == 0 {
			continue
		}
		var args []string
		for _, v := range s.X {
			args = append(args, argument(v))
		}
		written = append(written, s)
		functions.WriteString(source)
		fmt.Fprintf(&calls, "fmt.Println(%s(%s))\n", name, strings.Join(args, ", "))
	}
	lines := strings.Split(run(t, fmt.Sprintf("package main\nimport (\"fmt\"; \"math\")\n%sfunc main() {\n%s}", &functions, &calls)), "\n")
	for i, s := range written {
		fields := strings.Fields(strings.NewReplacer("[", " ", "]", " ", "true", "1", "false", "0").Replace(lines[i]))
		for _, want := range irtest.Eval(s.Program, s.X) {
			got := make([]float64, want.Size())
			for k := range got {
				got[k], _ = strconv.ParseFloat(fields[k], 64)
			}
			fields = fields[len(got):]
			irtest.Close(t, s.Name, irtest.Vector(got...), want.As(array.Float64).Reshape(len(got)), 1e-12)
		}
	}
	if len(written) < 200 {
		t.Errorf("only %d of %d programs were written", len(written), len(samples))
	}
}

func run(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	printed, err := exec.CommandContext(t.Context(), "go", "run", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return string(printed)
}

func TestABranchIsSaidAndEnforced(t *testing.T) {
	p := irtest.Build(func(x []ir.Value) ir.Value {
		ir.Float(0).Less(x[0]).Require(true, ir.Mark{})
		return x[0].Mul(x[0])
	}, ir.Float(1))
	source := Function("f", naming.Of(p, []naming.Leaf{{Name: "x"}}))
	printed := run(t, "package main\n"+source+"func main() { defer func() { println(recover().(string)) }(); println(int(f(3))); f(-3) }")
	if !strings.Contains(source, "holds only for the branch") || !strings.HasPrefix(printed, "9\nf: these arguments take another branch") {
		t.Error(source, printed)
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, name := range []string{"", "1f", "func", "f() {}; func g", "math", "len"} {
		irtest.Refused(t, func() { Function(name, naming.Of(&ir.Program{}, nil)) }, "cannot be the name")
	}
}
