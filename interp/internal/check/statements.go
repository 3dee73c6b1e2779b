package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// The statements are checked as a function's body, where Go's scoping makes
// x := x + 1 read the earlier x. Then their variables are promoted to globals.

func (c *cellChecker) statements() {
	main := c.syntax.Main
	written := main.Body.List
	var list []ast.Stmt
	for i, spec := range c.leading {
		list = append(list, assignment(spec), defineStep(spec, i))
	}
	for _, f := range c.inits {
		list = append(list, &ast.ExprStmt{X: &ast.CallExpr{Fun: &ast.FuncLit{Type: f.Type, Body: f.Body}, Lparen: f.Name.Pos()}})
	}
	var defining []ast.Stmt
	for _, stmt := range written {
		if list = append(list, stmt); len(definedBy(stmt)) > 0 {
			list, defining = append(list, defineStep(stmt, len(c.leading)+len(defining))), append(defining, stmt)
		}
	}
	if c.runsMain(written) {
		list = append(list, &ast.ExprStmt{X: call(c.declared["main"].Pos(), "main")})
	}
	main.Body.List = list

	u := c.checkLastValue(written)
	if len(u.errors) == 0 && !c.probing && c.watchUnreadErrors(u) {
		u = c.checkUnit([]ast.Decl{main}, true)
	}
	c.accept(u)
	c.Main, c.Unit = &Definition{Name: "the cell", decl: main, Uses: u.Uses(main)}, u
	promoted := u.promoteVariables()
	for _, stmt := range defining {
		step := Step{Zeroed: varSpec(stmt) != nil && len(varSpec(stmt).Values) == 0}
		for _, id := range definedBy(stmt) {
			if d := promoted[id]; d != nil {
				c.checkConflicts(id)
				c.variables[d.Name], step.Variables = d, append(step.Variables, d)
			}
		}
		c.Steps = append(c.Steps, step)
	}
	c.Warnings = append(c.Warnings, c.shadowed()...)
}

// runsMain reports whether the cell declares a function main that its statements do not use themselves.
func (c *cellChecker) runsMain(written []ast.Stmt) bool {
	d := c.ns.Lookup("main")
	if c.declared["main"] == nil || d == nil || d.decl == nil {
		return false
	}
	_, used := mentions(&ast.BlockStmt{List: written})["main"]
	return !used
}

// checkConflicts refuses a statement's variable whose name the cell's declarations have or use.
func (c *cellChecker) checkConflicts(id *ast.Ident) {
	if d := c.ns.Lookup(id.Name); c.declared[id.Name] != nil && c.variables[id.Name] == nil && d != nil {
		c.fail(id, id.Name+" redeclared in this cell", "")
	}
	for name, declared := range c.declared {
		if d := c.ns.Lookup(name); d != nil && d.spelling != "" && d.Uses[id.Name] != nil {
			c.fail(declared, fmt.Sprintf("%s uses %s, which a statement of this cell defines after all declarations", name, id.Name),
				"Declare "+id.Name+" with var, before the other statements, or in an earlier cell.")
		}
	}
}

func varSpec(stmt ast.Stmt) *ast.ValueSpec {
	if decl, ok := stmt.(*ast.DeclStmt); ok {
		if group, ok := decl.Decl.(*ast.GenDecl); ok && group.Tok == token.VAR && len(group.Specs) == 1 {
			return group.Specs[0].(*ast.ValueSpec)
		}
	}
	return nil
}

// oneSpecEach makes a statement of each line of a var group.
func oneSpecEach(list []ast.Stmt) (result []ast.Stmt) {
	for _, stmt := range list {
		var group *ast.GenDecl
		if decl, ok := stmt.(*ast.DeclStmt); ok {
			group, _ = decl.Decl.(*ast.GenDecl)
		}
		if group == nil || group.Tok != token.VAR {
			if _, empty := stmt.(*ast.EmptyStmt); !empty {
				result = append(result, stmt)
			}
			continue
		}
		for _, spec := range group.Specs {
			if value := spec.(*ast.ValueSpec); value.Doc == nil {
				value.Doc = group.Doc
			}
			result = append(result, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}})
		}
	}
	return result
}

// definedBy returns the names on the left of a statement that declares variables.
func definedBy(stmt ast.Stmt) (names []*ast.Ident) {
	if spec := varSpec(stmt); spec != nil {
		return spec.Names
	}
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		if varSpec(stmt.Stmt) == nil {
			return definedBy(stmt.Stmt)
		}
	case *ast.AssignStmt:
		for _, lhs := range stmt.Lhs {
			if id, ok := lhs.(*ast.Ident); ok && stmt.Tok == token.DEFINE {
				names = append(names, id)
			}
		}
	}
	return names
}

// assignment returns the statement that gives a spec's variables their values.
func assignment(spec *ast.ValueSpec) ast.Stmt {
	if len(spec.Values) == 0 {
		return &ast.EmptyStmt{Semicolon: spec.Pos()}
	}
	assign := &ast.AssignStmt{TokPos: spec.Pos(), Tok: token.ASSIGN, Rhs: spec.Values}
	for _, id := range spec.Names {
		assign.Lhs = append(assign.Lhs, id)
	}
	return assign
}

func defineStep(after ast.Node, index int) ast.Stmt {
	literal := &ast.BasicLit{ValuePos: after.Pos(), Kind: token.INT, Value: strconv.Itoa(index)}
	return &ast.ExprStmt{X: call(after.Pos(), DefineName, literal)}
}

// promoteVariables makes globals of the variables that the statements declare
// at their top level. It leaves the syntax as it was, for later checks.
func (u *Unit) promoteVariables() map[*ast.Ident]*Definition {
	main := *u.File.Decls[0].(*ast.FuncDecl)
	body := *main.Body
	body.List = slices.Clone(body.List)
	main.Body, u.File.Decls[0] = &body, &main

	promoted, globals := map[*ast.Ident]*Definition{}, map[types.Object]types.Object{}
	for i, stmt := range body.List {
		doc := ""
		if spec := varSpec(stmt); spec != nil {
			body.List[i], doc = assignment(spec), spec.Doc.Text()
		}
		for _, id := range definedBy(stmt) {
			local := u.Info.Defs[id]
			delete(u.Info.Defs, id)
			if local == nil || id.Name == "_" {
				continue
			}
			promoted[id] = &Definition{Name: id.Name, Object: local, Doc: doc}
			global := u.outside(types.NewVar(id.Pos(), u.Outside, id.Name+source.Mark, local.Type()))
			globals[local], u.origins[global], u.Info.Uses[id] = global, promoted[id], global
		}
	}
	for id, obj := range u.Info.Uses {
		if global := globals[obj]; global != nil {
			u.Info.Uses[id] = global
		}
	}
	return promoted
}

// orderInitialisation puts the leading variables in Go's order: each as early
// as the variables that it refers to, even through functions, allow.
func (c *cellChecker) orderInitialisation() {
	if len(c.leading) < 2 || len(c.errors) > 0 {
		return
	}
	list := c.Unit.File.Decls[0].(*ast.FuncDecl).Body.List
	steps := slices.Collect(slices.Chunk(slices.Clone(list[:2*len(c.leading)]), 2))
	reached := make([]map[*Definition]bool, len(steps))
	waiting := map[*Definition]int{}
	for i, step := range steps {
		reached[i] = map[*Definition]bool{}
		for _, value := range c.leading[i].Values {
			c.reach(c.Unit.Uses(value), step[0], reached[i])
		}
		for _, v := range c.Steps[i].Variables {
			waiting[v] = i
		}
	}
	ready := func(i int) bool {
		for d := range reached[i] {
			if j, ok := waiting[d]; ok && j != i {
				return false
			}
		}
		return true
	}
	var remaining []int
	for i := range steps {
		remaining = append(remaining, i)
	}
	for at := 0; len(remaining) > 0; at += 2 {
		next := max(0, slices.IndexFunc(remaining, ready))
		copy(list[at:], steps[remaining[next]])
		for _, v := range c.Steps[remaining[next]].Variables {
			delete(waiting, v)
		}
		remaining = slices.Delete(remaining, next, next+1)
	}
}

// reach adds what some code uses to reached, and what that uses in turn.
func (c *cellChecker) reach(uses map[string]*Definition, code ast.Node, reached map[*Definition]bool) {
	var next []*Definition
	for _, d := range uses {
		next = append(next, d)
	}
	for n := range ast.Preorder(code) {
		if x, ok := n.(*ast.SelectorExpr); ok {
			next = append(next, c.methodSelected(x))
		}
	}
	for _, d := range next {
		if d != nil && !reached[d] {
			if reached[d] = true; d.decl != nil {
				c.reach(d.Uses, d.decl, reached)
			}
		}
	}
}

func (c *cellChecker) methodSelected(x *ast.SelectorExpr) *Definition {
	for _, u := range c.units {
		if s := u.Info.Selections[x]; s != nil && s.Kind() != types.FieldVal {
			return c.ns.MethodOf(s.Obj().(*types.Func))
		}
	}
	return nil
}

// MethodOf returns the present definition of a method of a cell's type, or nil.
func (ns *Namespace) MethodOf(method *types.Func) *Definition {
	if named := ReceiverOf(method); named != nil && ns.TypeOf(named) != nil {
		return ns.TypeOf(named).Methods[method.Name()]
	}
	return nil
}

// ReceiverOf returns the base type of a method's receiver, or nil.
func ReceiverOf(method *types.Func) *types.Named {
	if method.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}
