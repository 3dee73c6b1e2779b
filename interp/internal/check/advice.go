package check

import (
	"cmp"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// advisedErrors bounds the searches for one cell: no more errors than that are shown.
const advisedErrors = 10

// advised returns the unit's errors in order, with advice where nabla knows more than Go.
func (u *Unit) advised() source.Errors {
	slices.SortStableFunc(u.errors, func(a, b source.Error) int { return int(a.Pos - b.Pos) })
	for i, e := range u.errors[:min(len(u.errors), advisedErrors)] {
		u.errors[i].Advice = cmp.Or(e.Advice, u.advice(e))
	}
	return u.errors
}

// hints are templates of advice, by the message that they answer.
var hints = []struct {
	message *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^in call to (?:autodiff\.)?(\w+), type func\(.*,.*\) .* does not match func\(X\) Y`),
		"$1 takes a function of one argument. For one of several float64s use $1(Pack(f)), or put them in a struct."},
	{regexp.MustCompile(`^in call to (?:autodiff\.)?(\w+), type [\w.]+ of (.+)\([^()]*\) does not match func\(X\) Y`),
		"$1 takes the function itself: write $2, with no arguments."},
	{regexp.MustCompile(`^too many arguments in call to (?:autodiff\.)?(Grad|ValueAndGrad|Jacobian|Hessian|HessianDiagonal|Laplacian|Batch|Compile)\n`),
		"$1 returns a function: write $1(f)(x)."},
	{regexp.MustCompile(`operator \^ not defined on .*(?:float|tensor\.)| \^ .*mismatched types .*(?:float|tensor\.)|cannot indirect [\d.]+ `),
		"Go has no operator for powers. Write x*x, math.Pow(x, y) or tensor.Pow(t, y)."},
	{regexp.MustCompile(`operator % not defined on .*float`), "For floats, use math.Mod(x, y)."},
	{regexp.MustCompile(`^too many return values\n\thave \(([\w.\[\]]+)\)\n\twant \(\)`), "Name the result's type after the parameters, as in func f(x float64) float64."},
	{regexp.MustCompile(`as (func\(\S+\) any) value in argument to display\.Slider`), "Declare its result as any: $1."},
	{regexp.MustCompile(`^cannot range over (\S+) .*tensor\.Tensor\)`), "Range over $1.Float64s()."},
	{regexp.MustCompile(`^cannot index (\S+) .*tensor\.Tensor\)`), "Use $1.At(i, j) for a number, or $1.Index(i) for a part."},
	{regexp.MustCompile(`^invalid argument: (\S+) .*tensor\.Tensor\) for built-in len`), "Use $1.Shape()."},
	{regexp.MustCompile(`^cannot use .*tensor\.Tensor\) as float64 value in argument to math\.(\w+)`), "For a tensor, use tensor.$1."},
	{regexp.MustCompile(`^cannot use .*tensor\.Tensor\) as float64 value`), "A tensor of one element gives its number with .Float64()."},
	{regexp.MustCompile(`^cannot use (\S+) .*float64\) as tensor\.Tensor value`), "Make a tensor of it with tensor.Of($1)."},
	{regexp.MustCompile(`^cannot use (\S+) \(\w+ of type int\) as float64|mismatched types (?:int and float64|float64 and int)`),
		"Go does not mix integers and floats. Convert with float64(n), or write 2.0 for 2."},
	{regexp.MustCompile(` defined it\)`), "That type has been redefined. Run the cells that use it again."},
}

var missingMethod = regexp.MustCompile(`\(type \*?(\w+)\S* has no field or method (\w+)|(\w+) does not implement .*\(missing method (\w+)\)`)

func (u *Unit) advice(e source.Error) string {
	if m := missingMethod.FindStringSubmatch(e.Message); m != nil {
		if d := u.ns.Lookup(m[1] + m[3]); d != nil && d.replaced != nil && d.replaced.Methods[m[2]+m[4]] != nil {
			method := d.replaced.Methods[m[2]+m[4]]
			return fmt.Sprintf("%s has been redefined since it got that method. Run %s again.", d.Name, u.ns.Sources.CellOf(method.Object.Pos()))
		}
	}
	if t := u.copier.superseded; t != nil && strings.Contains(e.Message, "."+t.Obj().Name()) {
		return TypeString(t) + " has changed since its package was first imported. Run the cells that use it again."
	}
	for _, h := range hints {
		if m := h.message.FindStringSubmatchIndex(e.Message); m != nil {
			return string(h.message.ExpandString(nil, h.advice, e.Message, m))
		}
	}
	switch {
	case strings.Contains(e.Message, "non-boolean condition") && u.Package.Scope().Lookup(tensorName) != nil:
		return "A comparison of tensors is a tensor. Use tensor.Where, or (cond).Bool() for one element."
	case strings.Contains(e.Message, "undefined") && !strings.Contains(e.Message, "but "):
		return u.undefinedAt(e.Pos)
	}
	if m := wrongArguments.FindStringSubmatch(e.Message); m != nil {
		return u.usage(m[1], m[2])
	}
	return ""
}

var wrongArguments = regexp.MustCompile(`(?m)(?:arguments in call|in argument) to (?:(autodiff|tensor|display|solve)\.)?(\w+)$`)

// usage names the parameters of a function of nabla's, since Go's message has only their types.
func (u *Unit) usage(library, name string) string {
	if library == "" && u.ns.Lookup(name) != nil {
		return ""
	}
	path, _ := bundle.Default(cmp.Or(library, "autodiff"))
	pkg, err := bundle.Import(path)
	if err != nil {
		return ""
	}
	f, ok := pkg.Scope().Lookup(name).(*types.Func)
	if !ok {
		return ""
	}
	var params []string
	for p := range f.Signature().Params().Variables() {
		params = append(params, p.Name())
	}
	if f.Signature().Variadic() {
		params[len(params)-1] += "..."
	}
	name = strings.TrimPrefix(library+"."+name, ".")
	return fmt.Sprintf("It is called as %s(%s). The cell ?%[1]s tells more.", name, strings.Join(params, ", "))
}
