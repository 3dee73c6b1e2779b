package interp_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// A cause is some lines that make w, which is NaN or has no finite derivative, out of a harmless u of about 1.
// In them, M is the package, and the line to blame ends in "// here".
type cause struct {
	name, lines string
	// says is in the line that blames it. Where the advice gives no code to copy, mended follows its words.
	says, advice, mended string
	isOverflow           bool
}

var causes = []cause{
	{name: "a variance of 0", lines: "m := (u + u) / 2\nv := (u*u+u*u)/2 - m*m\nw := M.Sqrt(v) // here", says: "the derivative of Sqrt at 0"},
	{name: "a length of 0", lines: "d := u - StopGrad(u)\nw := M.Sqrt(d*d + d*d) // here", says: "the derivative of Sqrt at 0"},
	{name: "a cosine of 1", lines: "c := u * u / (u * u)\nw := M.Acos(c) // here", says: "the derivative of Acos at 1"},
	{name: "a sine of -1", lines: "c := -u / u\nw := M.Asin(c) // here", says: "the derivative of Asin at -1"},
	{name: "a cosine past 1", lines: "c := u/u + 1e-6\nw := M.Acos(c) // here", says: "not inside (−1, 1)"},
	{name: "a power of 0", lines: "d := u - StopGrad(u)\nw := M.Pow(d, 0.3) // here", says: "the derivative of Pow at (0, 0.3)"},
	{name: "a negative root", lines: "d := u - u - 1e-7\nw := M.Sqrt(d) // here", says: "the root of a negative number"},
	{name: "a negative base", lines: "w := M.Pow(-u, 0.3) // here", says: "a fractional power of a negative number"},
	{name: "a negative logarithm", lines: "d := -u\nw := M.Log(d) // here", says: "the logarithm of a negative number"},
	{name: "an entropy", lines: "p := u - u\nl := M.Log(p) // here\nw := p * l", says: "the logarithm of 0"},
	{name: "a divisor of 0", lines: "d := u - u\nq := u / d // here\nw := q - q", says: "a division by zero"},
	{name: "0/0", lines: "d := u - u\nw := M.Sin(d) / d // here", says: "a division by zero"},
	{
		name: "a sigmoid", lines: "e := M.Exp(2000 * u) // here\nw := e / (1 + e)", says: "an overflow", isOverflow: true,
		advice: "Subtract the largest exponent", mended: "w := 1 / (M.Exp(-2000*u) + 1)",
	},
	{
		name: "a cross-entropy", lines: "sum := M.Exp(u) + M.Exp(2000*u) // here\np := M.Exp(u) / sum\nw := -M.Log(p)",
		says: "an overflow", isOverflow: true,
		advice: "Subtract the largest exponent", mended: "w := 1999*u + M.Log(M.Exp(-1999*u)+1)",
	},
	{
		name: "a slope behind an overflow", lines: "e := M.Exp(2000 * u) // here\nw := 1 / (1 + e)", says: "an overflow", isOverflow: true,
		advice: "Subtract the largest exponent", mended: "e := M.Exp(-2000 * u)\nw := e / (e + 1)",
	},
	{
		name: "a likelihood", lines: "p := M.Exp(-2000 * u) // here\nq := p * u\nw := M.Log(q)", says: "an underflow",
		advice: "Stay in logarithms", mended: "w := -2000*u + M.Log(u)",
	},
	{
		name: "a certainty", lines: "p := 1 / (1 + M.Exp(-80*u)) // here\nq := 1 - p\nw := M.Log(q)", says: "rounds to 1",
		advice: "-Softplus(z)", mended: "w := -80*u - M.Log1p(M.Exp(-80*u))",
	},
}

// harmlessSteps keep a u between 0.5 and 2. Some have a NaN or an infinite slope that the result does not use.
var harmlessSteps = []string{
	"u = 1 + M.Sin(u)/3", "u = M.Sqrt(u)", "u = (u + 1/u) / 2", "u = M.Exp(M.Tanh(u) / 2)", "u = u*u/4 + 0.6",
	"for range 3 { u = (u + 1) / 2 }", "_ = M.Log(-u)", "u = u + M.Sqrt(0*u)", "u = M.Max(u, M.Sqrt(u-u))",
}

// laterSteps pass on whatever is amiss with w.
var laterSteps = []string{"w = w + u", "w = u * w", "w = 3*w - w", "w = w / (1 + u*u)", "for range 2 { w = w - u }"}

// A planted is a generated function with one cause in it.
type planted struct{ before, after, point, library string }

func plant(random *rand.Rand) planted {
	pick := func(steps []string) (lines string) {
		for range random.IntN(4) {
			lines += steps[random.IntN(len(steps))] + "\n"
		}
		return lines
	}
	before, after := pick(harmlessSteps), pick(laterSteps)
	point := fmt.Sprintf("[]float64{%.2f, %.2f}", 0.6+random.Float64(), 0.6+random.Float64())
	if kind := random.IntN(3); kind > 0 {
		point = fmt.Sprintf("tensor.Of(%s).As(tensor.Float%d)", point, 32*kind)
		return planted{"func f(x tensor.Tensor) tensor.Tensor {\nu := x\n" + before, after + "return w.Mean()\n}", point, "tensor"}
	}
	return planted{"func f(x []float64) float64 {\nu := (x[0] + x[1]) / 2\n" + before, after + "return w\n}", point, "math"}
}

// run returns what a cell with the function prints.
func (p planted) run(t *testing.T, n *notebook, lines, call string) (source, printed string) {
	t.Helper()
	source = strings.ReplaceAll(p.before+lines+"\n"+p.after, "M.", p.library+".")
	source = strings.ReplaceAll(source, "tensor.Max(", "tensor.Maximum(") + "\nfmt.Print(" + fmt.Sprintf(call, p.point) + ")"
	out := n.runUntil(context.Background(), source)
	if out.err != nil {
		t.Fatalf("%s\n=> %v", source, out.err)
	}
	return source, out.stdout.String()
}

var (
	blamedLine = regexp.MustCompile(`(?m)^  In\[\d+\]:(\d+):\d+: (.*?)(, at element \[.*?\])?: (.*)$`)
	suggested  = regexp.MustCompile(`as in (.*?\))\.( |\n)`)
)

func TestBlameFindsAPlantedCauseAndItsAdviceMendsIt(t *testing.T) {
	n, random := open(t), rand.New(rand.NewPCG(20, 2))
	for i := range 8 * len(causes) {
		c, p := causes[i%len(causes)], plant(random)
		call := []string{"Explain(f, %s)", "Check(f, %s)"}[i%2]
		source, report := p.run(t, n, c.lines, call)
		report, _, _ = strings.Cut(report, "Forward sweep")
		line := strings.Count(source[:strings.Index(source, "// here")], "\n") + 1
		blamed := blamedLine.FindStringSubmatch(report)
		if blamed == nil || blamed[1] != fmt.Sprint(line) || !strings.Contains(blamed[4], c.says) ||
			!strings.Contains(report, c.advice) || c.isOverflow != strings.Contains(report, "overflow") {
			t.Errorf("%s is on line %d of\n%s\n=> %s", c.name, line, source, report)
			continue
		}
		mended := c.mended
		if repair := suggested.FindStringSubmatch(report); mended == "" && repair != nil {
			mended = strings.Replace(strings.ReplaceAll(c.lines, "M.", p.library+"."), blamed[2], repair[1], 1)
		}
		source, result := p.run(t, n, mended, "ValueAndGrad(f)(%s)")
		if strings.Contains(result, "NaN") || strings.Contains(result, "Inf") {
			t.Errorf("the advice on %s,\n%s\nleads to\n%s\n=> %s", c.name, report, source, result)
		}
	}
}
