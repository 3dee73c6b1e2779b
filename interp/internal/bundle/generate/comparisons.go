package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// Code that tests a float with == takes another path at a single point, and that path need not have the
// slope of the others. So a differentiated value that meets such a test is refused, by the function's name,
// unless the function is listed here. The lists hold names such as Dense.Mul, by package.

// shortcuts only save work where the test holds: the other path is right there too. A traced value takes that.
var shortcuts = map[string]string{
	"blas/gonum":       "*",
	"internal/asm/f64": "GemvN GemvT",
	"interp":           "PiecewiseCubic.Predict PiecewiseCubic.PredictDerivative PiecewiseLinear.Predict",
	"lapack/gonum": `Implementation.Dlagtm Implementation.Dlarf Implementation.Dlarft
		Implementation.Iladlc Implementation.Iladlr`,
	"mat":         "Inner VecDense.AddScaledVec",
	"spatial/r2":  "NewRotation Rotation.isIdentity",
	"spatial/r3":  "NewRotation Rotation.isIdentity",
	"stat":        "CrossEntropy",
	"stat/distuv": "Beta.LogProb Gamma.LogProb",
}

// verdicts give the answer of the test as their result, or fail where it holds.
var verdicts = map[string]string{
	"cmplxs":         "Equal Same",
	"cmplxs/cscalar": "*",
	"floats":         "Equal Same",
	"floats/scalar":  "EqualWithinAbs EqualWithinRel EqualWithinULP Same",
	"integrate":      "Simpsons",
	"lapack/gonum":   "Implementation.Dgtsv Implementation.Dtbtrs Implementation.Dtrtri Implementation.Dtrtrs",
	"mat":            "CEqual Dense.Inverse Equal cEqualWithinAbs cEqualWithinRel format",
}

// choices compare with < and > only to pick among ways to one result, as a pivot is picked. A tie is no kink.
var choices = map[string]string{
	"blas/gonum":   "Implementation.Idamax",
	"lapack/gonum": "Implementation.Dgetf2 Implementation.Dgtsv Implementation.Dpstf2 Implementation.Dpstrf",
	"spatial/r2":   "Unit",
	"spatial/r3":   "Unit",
}

// titles stand in errors for the names that a user of mat would not know.
var titles = map[string]string{
	"Implementation.Dgetf2": "the LU factorisation of a singular matrix",
	"Implementation.Dlarfg": "a QR or LQ factorisation",
}

func (t *understudy) rewriteComparisons() error {
	declared := map[string]bool{"*": true}
	for _, decl := range t.decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		name := fullName(f, f.Name)
		declared[name] = true
		astutil.Apply(f, nil, func(c *astutil.Cursor) bool {
			if x, ok := c.Node().(*ast.BinaryExpr); ok && t.TypesInfo.Types[x].Value == nil {
				c.Replace(t.comparison(x, name))
			}
			return true
		})
	}
	for _, list := range []map[string]string{shortcuts, verdicts, choices} {
		for name := range strings.FieldsSeq(list[t.name]) {
			if !declared[name] {
				return fmt.Errorf("it has no function %s", name)
			}
		}
	}
	return nil
}

// comparison returns what stands for x in a function. It calls the helpers of _rules/all.go.
func (t *understudy) comparison(x *ast.BinaryExpr, function string) ast.Expr {
	isIn := func(list map[string]string) bool {
		return list[t.name] == "*" || slices.Contains(strings.Fields(list[t.name]), function)
	}
	call := func(helper string, args ...ast.Expr) ast.Expr {
		return &ast.CallExpr{Fun: ast.NewIdent(helper), Args: args}
	}
	operand := t.TypesInfo.TypeOf(x.X)
	if operand == nil || !holdsFloat(operand) {
		return x
	}
	isFloat := types.Identical(operand, types.Typ[types.Float64])
	var equal ast.Expr
	switch {
	case x.Op == token.LSS || x.Op == token.GTR || x.Op == token.LEQ || x.Op == token.GEQ:
		if isIn(choices) {
			return &ast.BinaryExpr{X: call("fixed", x.X), Op: x.Op, Y: call("fixed", x.Y)}
		}
		return x
	case x.Op != token.EQL && x.Op != token.NEQ || isIn(verdicts) && !isFloat:
		return x
	case isIn(verdicts):
		return &ast.BinaryExpr{X: call("fixed", x.X), Op: x.Op, Y: call("fixed", x.Y)}
	case isIn(shortcuts) && isFloat:
		equal = call("takesShortcut", x.X, x.Y)
	case isIn(shortcuts):
		equal = call("takesShortcutOf", x.X, x.Y)
	default:
		name := &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(cmp.Or(titles[function], t.Name+"."+function))}
		if isFloat {
			equal = call("isSpecialNumber", name, x.X, x.Y)
		} else {
			equal = call("isSpecialCase", name, x.X, x.Y)
		}
	}
	if x.Op == token.NEQ {
		return &ast.UnaryExpr{Op: token.NOT, X: equal}
	}
	return equal
}

func holdsFloat(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Float64 || t.Kind() == types.Complex128
	case *types.Array:
		return holdsFloat(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return holdsFloat(f.Type()) })
	}
	return false
}
