package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// advisedErrors bounds the searches for one cell: no more errors than that are shown.
const advisedErrors = 10

// advised returns the unit's errors in order, with advice where nabla knows more than Go.
func (u *Unit) advised() source.Errors {
	slices.SortStableFunc(u.errors, func(a, b source.Error) int { return int(a.Pos - b.Pos) })
	for i, e := range u.errors[:min(len(u.errors), advisedErrors)] {
		u.errors[i].Advice = u.advice(e)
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
	{regexp.MustCompile(`^in call to (?:autodiff\.)?(\w+), type [\w.]+ of (\w+)\(.*\) does not match func\(X\) Y`),
		"$1 takes the function itself: write $2, with no arguments."},
	{regexp.MustCompile(`^too many arguments in call to (?:autodiff\.)?(Grad|ValueAndGrad|Jacobian|Hessian|HessianDiagonal|Laplacian|Batch|Compile)\n`),
		"$1 returns a function: write $1(f)(x)."},
	{regexp.MustCompile(`operator \^ not defined on .*(?:float|tensor\.)|cannot indirect [\d.]+ `),
		"Go has no operator for powers. Write x*x, math.Pow(x, y) or tensor.Pow(t, y)."},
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
	return ""
}

// undefinedAt guesses what was meant by the identifier at pos.
func (u *Unit) undefinedAt(pos token.Pos) (advice string) {
	ast.PreorderStack(u.File, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && id.Pos() == pos {
			advice = u.undefined(id, stack[len(stack)-1])
		}
		return true
	})
	return advice
}

func (u *Unit) undefined(id *ast.Ident, parent ast.Node) string {
	if x, ok := parent.(*ast.SelectorExpr); ok && x.Sel == id {
		return suggest(id.Name, u.members(x.X), "")
	}
	if path, ok := bundle.Default(id.Name); ok {
		return fmt.Sprintf("If you mean the package %s, name one of its members.", path)
	}
	if assign, ok := parent.(*ast.AssignStmt); ok && assign.Tok == token.ASSIGN && slices.Contains(assign.Lhs, ast.Expr(id)) {
		return "A new variable is declared with := in place of =."
	}
	if advice := suggest(id.Name, slices.Concat(slices.Sorted(maps.Keys(u.ns.names)), exported(AutodiffPath), bundle.Defaults()), ""); advice != "" {
		return advice
	}
	return suggest(id.Name, exported("math"), "math.")
}

// members returns the names that can follow x and a dot.
func (u *Unit) members(x ast.Expr) (names []string) {
	if id, ok := x.(*ast.Ident); ok {
		if imported, ok := u.Info.Uses[id].(*types.PkgName); ok {
			return exported(imported.Imported().Path())
		}
	}
	if t := u.Info.TypeOf(x); t != nil {
		for m := range types.NewMethodSet(t).Methods() {
			names = append(names, m.Obj().Name())
		}
	}
	return names
}

func exported(path string) []string {
	pkg, err := bundle.Import(path)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
}

// suggest offers the name that is spelt most like wrong, if one is near. One-letter names are all near each other.
func suggest(wrong string, names []string, prefix string) (advice string) {
	nearest := 1 + len(wrong)/4
	for _, name := range names {
		d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name))
		if d < nearest && len(wrong) > 1 && name != wrong && !strings.Contains(name, source.Mark) {
			nearest, advice = d, "Did you mean "+prefix+name+"?"
		}
	}
	return advice
}
