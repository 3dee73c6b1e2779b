package check

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// Go's generics cannot say that Compile takes a function with any results. So where
// a cell gives it one with two, as ValueAndGrad makes, it calls another function.

// CompileBothName is a func[X, A, B any](func(X) (A, B)) func(X) (A, B).
const CompileBothName = source.Mark + "Compile"

func (u *Unit) compileBoth() types.Object {
	anything := types.Universe.Lookup("any").Type()
	var parameters []*types.TypeParam
	for _, name := range []string{"X", "A", "B"} {
		typeName := types.NewTypeName(token.NoPos, u.Outside, name, nil)
		parameters = append(parameters, types.NewTypeParam(typeName, anything))
	}
	unnamed := func(t types.Type) *types.Var { return types.NewParam(token.NoPos, nil, "", t) }
	argument := types.NewTuple(unnamed(parameters[0]))
	results := types.NewTuple(unnamed(parameters[1]), unnamed(parameters[2]))
	f := types.NewSignatureType(nil, nil, nil, argument, results, false)
	given, returned := types.NewTuple(unnamed(f)), types.NewTuple(unnamed(f))
	signature := types.NewSignatureType(nil, nil, parameters, given, returned, false)
	return u.outside(types.NewFunc(token.NoPos, u.Outside, CompileBothName, signature))
}

// compileOfBoth returns the call that stands for c, if that is Compile of a function with two results.
func (r operatorRewriter) compileOfBoth(c *ast.CallExpr) ast.Node {
	name, _ := c.Fun.(*ast.Ident)
	if selector, is := c.Fun.(*ast.SelectorExpr); is {
		name = selector.Sel
	}
	callee, _ := r.info.Uses[name].(*types.Func)
	if callee == nil || callee.FullName() != AutodiffPath+".Compile" || len(c.Args) != 1 || r.typeOf(c.Args[0]) == nil {
		return nil
	}
	f, isFunc := r.typeOf(c.Args[0]).Underlying().(*types.Signature)
	if !isFunc || f.Params().Len() != 1 || f.Results().Len() != 2 {
		return nil
	}
	both := *c
	both.Fun = &ast.Ident{NamePos: c.Pos(), Name: CompileBothName}
	r.made[&both] = true
	return &both
}
