package interp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

const definitions = `
// Point is a place in the plane.
type Point struct{ X, Y float64 }
// Norm is the distance from the origin.
func (p Point) Norm() float64 { return math.Hypot(p.X, p.Y) }
type Labelled struct{ Point; label string }
// halve divides by two.
func halve(x float64) float64 { return x / 2 }
origin := Labelled{}
größe := tensor.Eye(2)`

// atCursor returns text without its ‸, and where that was.
func atCursor(text string) (string, int) {
	before, after, _ := strings.Cut(text, "‸")
	return before + after, len(before)
}

func TestComplete(t *testing.T) {
	n := open(t)
	n.run(definitions)
	for _, c := range []struct{ text, has, lacks string }{
		{"math.Si‸", "Sin Sinh Signbit", "Sqrt sin"},
		{"strings.‸", "Builder Fields", "explode"},
		{"hal‸", "halve", "origin"},
		{"grö‸", "größe", ""},
		{"Gra‸", "Grad", ""},
		{"tens‸", "tensor", ""},
		{"origin.‸", "X Norm label Point", "halve"},
		{"(größe*2).Mat‸", "MatMul", ""},
		{"größe.Sum().Sh‸", "Shape", ""},
		{"fmt.Println(origin.N‸", "Norm", "X"},
		{"local := Point{}\nlocal.‸\nfmt.Println(1)", "X Y Norm", ""},
		{"func f(inner Point) {\n\tfor i := range 3 {\n\t\tinner.‸", "X Norm", ""},
		{"func f(inner int) { inn‸ }", "inner", ""},
		{"func f(inner int) {}\ninn‸", "", "inner"},
		{"Point{X: 1, ‸}", "Y", ""},
		{"if err := errors.New(\"\"); err.‸", "Error", ""},
		{"import m \"math\"\nm.Sq‸", "Sqrt", ""},
		{"import \"math/r‸", "math/rand math/rand/v2", ""},
		{"slices.Sor‸", "Sort SortFunc", ""},
		{"%ti‸", "%timeit", ""},
		{"%timeit hal‸", "halve", ""},
		{"// hal‸", "", "halve"},
		{"\"hal‸\"", "", "halve"},
	} {
		var got []string
		for _, m := range n.Complete(atCursor(c.text)).Matches {
			got = append(got, m.Text)
		}
		offered := func(name string) bool { return slices.Contains(got, name) }
		if slices.ContainsFunc(strings.Fields(c.lacks), offered) || len(slices.DeleteFunc(strings.Fields(c.has), offered)) > 0 {
			t.Errorf("%q offers %v; want %q and not %q", c.text, got, c.has, c.lacks)
		}
	}
	if got := n.run("origin.X").result; got != "0" || n.runUntil(t.Context(), "local").err == nil {
		t.Error("completion changed the definitions")
	}
}

func TestInspect(t *testing.T) {
	n := open(t)
	n.run(definitions)
	for text, want := range map[string][]string{
		"math.Hyp‸ot":                     {"func math.Hypot(p float64, q float64) float64", "Sqrt(p*p + q*q)"},
		"halve(‸":                         {"func halve(x float64) float64", "halve divides by two."},
		"halve(math.Abs(1), ‸":            {"halve divides"},
		"origin.Norm‸()":                  {"func (p Point) Norm() float64", "distance from the origin"},
		"Point‸":                          {"X float64", "Norm()", "place in the plane"},
		"größe.MatMul(‸)":                 {"MatMul(", "product"},
		"Grad(‸":                          {"Grad[X, Y any]", "gradient"},
		"Grad(halve)(‸":                   {"Grad(halve) is a func(float64) float64", "gradient"},
		"math.Abs(Grad(Grad(halve))(1‸))": {"Grad(Grad(halve)) is a func(float64) float64"},
		"autodiff.Grad(func(p Point) float64 {\n\treturn p.X\n})(‸": {"Grad(…) is a func(Point) Point"},
		"Hessian(halve)(2)‸":         {"Hessian(halve) is a func(float64)"},
		"slices.Sort‸":               {"slices.Sort[", "ascending"},
		"strings‸":                   {"package strings"},
		"append(‸":                   {"func append"},
		"var b bytes.Buffer\nb.Len‸": {"Len() int", "number of bytes"},
	} {
		got, _ := n.Inspect(atCursor(text))
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%q gives\n%s\nwant %q", text, got, part)
			}
		}
	}
	if got, found := n.Inspect(atCursor("nothing‸")); found {
		t.Errorf("an unknown name gives %q", got)
	}
}

func TestIsComplete(t *testing.T) {
	n := open(t)
	for want, texts := range map[frontend.Completeness][]string{
		frontend.Complete:   {"", "x := 1", "func f() {\n}", "undefined(3)", "%who", "// a comment"},
		frontend.Incomplete: {"func f() {", "x := 1 +", "f(1,", "s := `raw", "/* open", "%%time"},
		frontend.Invalid:    {"x := )", "1 2", "}", `s := "open`},
	} {
		for _, text := range texts {
			if got, _ := n.IsComplete(text); got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}
