package interp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// inModule moves the test into a module called lab, which has one package, p.
func inModule(t testing.TB, source string) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("p", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"go.mod": "module lab\ngo 1.26\n", filepath.Join("p", "p.go"): source} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEditorsKnowAnImportedPackage(t *testing.T) {
	inModule(t, `// Package p has springs.
package p

// A Spring pulls.
type Spring struct {
	Rest float64 // in metres
	hidden int
}

// Energy is what it has stored.
func (s Spring) Energy() float64 { return 0 }

func init() { panic("completion must not run this") }
`)
	n := open(t)
	const imported = "import \"lab/p\"\n"
	for text, want := range map[string][]string{
		`import "la‸`:                    {"lab/p"},
		imported + "p.‸":                 {"Spring"},
		imported + "var s p.Spring\ns.‸": {"Energy", "Rest"},
	} {
		if got := n.Complete(atCursor(text)).Matches; !slices.EqualFunc(got, want, func(m frontend.Match, name string) bool { return m.Text == name }) {
			t.Errorf("%q offers %v, want %v", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"p‸.Spring": "has springs", "p.Spring‸": "pulls", "p.Spring{}.Energy(‸": "has stored", "p.Spring{}.Rest‸": "in metres",
	} {
		if got, _ := n.Inspect(atCursor(imported + text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// tenLines is a type with a method, and a function that uses them.
const tenLines = `type T# struct{ X, Y float64 }
func (t T#) Norm() float64 { return math.Hypot(t.X, t.Y) }
func F#(xs []float64) (sum float64) {
	for i, x := range xs {
		if x > # {
			sum += T#{x, float64(i)}.Norm()
		}
	}
	return sum
}
`

// BenchmarkImport imports a package, and calls one of its functions.
func BenchmarkImport(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			inModule(b, "package p\nimport \"math\"\n"+repeated(lines/10, tenLines))
			for b.Loop() {
				n := open(b)
				n.run("import \"lab/p\"\np.F0([]float64{1})")
				n.close()
			}
		})
	}
}

// BenchmarkGonumAgainstTensors reports the best time of a gradient through gonum over that of the same in tensors.
func BenchmarkGonumAgainstTensors(b *testing.B) {
	const setup = `const n = 300
		random := tensor.Rand(1).Normal(n, n)
		x := (random.MatMul(random.Transpose())/n + tensor.Eye(n)).Float64s()
		ones := tensor.Ones(n, n).Float64s()`
	for _, c := range []struct{ name, gonum, tensors string }{
		{"Mul", `var p mat.Dense
			p.Mul(mat.NewDense(n, n, x), mat.NewDense(n, n, x))
			return mat.Norm(&p, 2)`,
			`a := tensor.Of(x).Reshape(n, n)
			return a.MatMul(a).Norm().Float64()`},
		{"Cholesky", `var c mat.Cholesky
			var y mat.Dense
			c.Factorize(mat.NewSymDense(n, x))
			c.SolveTo(&y, mat.NewDense(n, n, ones))
			return mat.Norm(&y, 2)`,
			`l := tensor.Cholesky(tensor.Of(x).Reshape(n, n))
			half := tensor.SolveTriangular(l, tensor.Of(ones).Reshape(n, n), true)
			return tensor.SolveTriangular(l.Transpose(), half, false).Norm().Float64()`},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := open(b)
			n.run(setup)
			n.run(fmt.Sprintf("func ofGonum(x []float64) float64 { %s }\nfunc ofTensors(x []float64) float64 { %s }", c.gonum, c.tensors))
			best := map[string]float64{}
			for b.Loop() {
				for _, f := range []string{"ofGonum", "ofTensors"} {
					start := time.Now()
					n.run("Grad(" + f + ")(x);")
					if took := time.Since(start).Seconds(); best[f] == 0 || took < best[f] {
						best[f] = took
					}
				}
			}
			b.ReportMetric(best["ofGonum"]*1000, "ms-gonum")
			b.ReportMetric(best["ofGonum"]/best["ofTensors"], "x-tensors")
		})
	}
}
