package check

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// A Cell is a cell that checks.
type Cell struct {
	// Main is the statements as a function, and Unit has them as its first declaration.
	Main *Definition
	Unit *Unit
	// Steps holds what the call ǁdefine(i) defines, by i.
	Steps []Step
	// Names holds the names of its imports, constants, types and functions.
	Names []string
	// Remethoded holds the earlier types whose method sets have changed.
	Remethoded []*Definition
	// Constant is the last value, if that is a constant too large for any type.
	Constant string
	// Warnings are of code that is legal, and seldom meant.
	Warnings source.Errors
}

// A Step is the variables of one declaration, which take their names when it has run.
type Step struct {
	Variables []*Definition
	Zeroed    bool // they have no initial values
}

// A cellChecker checks a cell as three units: its declarations without their
// bodies, its statements, and then the bodies, which may use the statements' variables.
type cellChecker struct {
	Cell
	ctx     context.Context
	ns      *Namespace
	syntax  *source.Syntax
	errors  source.Errors
	units   []*Unit
	leading []*ast.ValueSpec // the var declarations before any other statement
	// variables holds the cell's variables so far, which the namespace gets only as they run.
	variables map[string]*Definition
	// locals holds the variables of the frame in which the debugger runs the cell.
	locals    map[string]*Definition
	functions []*Definition
	inits     []*ast.FuncDecl
	declared  map[string]*ast.Ident
	// replacedMethods holds the earlier definitions of the cell's methods.
	replacedMethods map[methodName]*Definition
	spellings       map[ast.Node]string
	stripper        pasted.Stripper
	// probing makes it go on after errors.
	probing bool
}

type methodName struct {
	receiver *Definition
	name     string
}

// Check checks a cell. If there is no error, which is a source.Errors or that of ctx, all that
// it declares is now defined, but for its variables.
func (ns *Namespace) Check(ctx context.Context, syntax *source.Syntax) (*Cell, error) {
	c := &cellChecker{ctx: ctx, ns: ns, syntax: syntax}
	defer ns.rollBack()
	c.run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if len(c.errors) > 0 {
		return nil, c.errors
	}
	ns.undo = nil
	for _, u := range c.units {
		c.Warnings = append(c.Warnings, u.truncatedQuotients()...)
	}
	if len(c.Remethoded) > 0 {
		ns.MethodChanges++
	}
	return &c.Cell, nil
}

// Probe checks a cell that may be unfinished, and calls look with its units
// while its definitions are in force. It changes nothing.
func (ns *Namespace) Probe(syntax *source.Syntax, look func([]*Unit)) {
	c := &cellChecker{ctx: context.Background(), ns: ns, syntax: syntax, probing: true}
	defer ns.rollBack()
	c.run()
	for _, v := range c.variables {
		c.setName(v)
	}
	look(c.units)
}

func (c *cellChecker) run() {
	c.variables = map[string]*Definition{}
	c.replacedMethods = map[methodName]*Definition{}
	c.spellings = map[ast.Node]string{}
	c.stripper = pasted.Stripper{}
	for _, phase := range []func(){c.imports, c.declarations, c.statements, c.bodies} {
		phase()
		if c.ctx.Err() != nil || len(c.errors) > 0 && !c.probing {
			return
		}
	}
	c.orderInitialisation()
}

func (c *cellChecker) fail(at ast.Node, message, advice string) {
	c.errors = append(c.errors, source.Error{Pos: at.Pos(), Message: message, Advice: advice})
}

func (c *cellChecker) lookup(name string) *Definition {
	if v := cmp.Or(c.variables[name], c.locals[name]); v != nil {
		return v
	}
	return c.ns.Lookup(name)
}

// maxRounds bounds the checks of one unit. Only a chain of tensor operators
// whose links pass through generic functions takes more than a few.
const maxRounds = 50

// checkUnit checks decls, again and again while there are tensor operators to rewrite.
func (c *cellChecker) checkUnit(decls []ast.Decl, withBodies bool) *Unit {
	c.stripper.Strip([]*ast.File{newFile(decls...)}, "main", withBodies, func() *types.Info {
		u := c.ns.newUnit(c.lookup, withBodies)
		u.check(decls)
		return u.Info
	})
	for round := 1; ; round++ {
		u := c.ns.newUnit(c.lookup, withBodies)
		u.check(decls)
		if len(u.errors) == 0 || c.ctx.Err() != nil || !u.rewriteOperators() {
			return u
		}
		if round == maxRounds {
			u.errors = source.Errors{{
				Pos:     u.errors[0].Pos,
				Message: fmt.Sprintf("this is link %d of a chain of tensor operators and generic calls, which is the limit", round),
				Advice:  "Declare some of its variables with their type, as in var x tensor.Tensor = ….",
			}}
			return u
		}
	}
}

// accept takes over a unit's errors.
func (c *cellChecker) accept(u *Unit) {
	u.refuseUnsupported()
	c.units, c.errors = append(c.units, u), append(c.errors, u.advised()...)
}

func (c *cellChecker) setName(d *Definition) {
	set(c.ns, c.ns.names, d.Name, d)
	c.Names = append(c.Names, d.Name)
}

// sameMeaning reports whether two definitions of a name, either of which may be nil, agree.
func sameMeaning(name string, a, b *Definition) bool {
	meaning := func(d *Definition) any {
		if d == nil {
			path, _ := bundle.Default(name)
			return path
		}
		if imported, ok := d.Object.(*types.PkgName); ok && d.importedPackage() != nil {
			return imported.Imported()
		} else if ok {
			return imported.Imported().Path()
		}
		return d.Object
	}
	return meaning(a) == meaning(b)
}

// bodies checks the bodies of the cell's functions and methods.
func (c *cellChecker) bodies() {
	if len(c.functions) == 0 {
		return
	}
	var decls []ast.Decl
	for _, f := range c.functions {
		decls = append(decls, renamed(f.decl))
	}
	u := c.checkUnit(decls, true)
	c.accept(u)
	for i, f := range c.functions {
		f.Uses = u.Uses(decls[i])
	}
}

func typeSpecs(file *ast.File) (specs []*ast.TypeSpec) {
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.TypeSpec); ok {
			specs = append(specs, spec)
		}
	}
	return specs
}
