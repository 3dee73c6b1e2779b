// Package check type-checks cells against the names that earlier cells defined.
//
// go/types cannot replace a definition, so nothing is checked twice in one
// package. Each check is a Unit: a new package with copies of just those
// definitions that the code mentions. Its cost does not grow with the notebook.
package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// A Definition is what a name has meant since some cell.
type Definition struct {
	Name string
	// Object belongs to the unit that defined it. Other units get copies.
	Object types.Object
	Doc    string
	// Uses tells what each free name meant to a function, a type or a constant.
	// A predeclared or bundled name has a nil entry.
	Uses map[string]*Definition

	Methods  map[string]*Definition // of a defined type
	Receiver *Definition            // of a method

	decl     *ast.FuncDecl
	spelling string      // of a type or a constant
	replaced *Definition // the type that this one took the name from

	derivation *derivation // of a constant
	outdated   string      // why a constant or an import can no longer be used

	// successor is what an import meant at that generation of the library.
	successor           *Definition
	successorGeneration int
}

// A Namespace is the top-level names of a notebook.
type Namespace struct {
	Sources *source.Set
	Library *imports.Library
	names   map[string]*Definition
	// types holds every top-level defined type so far, by the position of its
	// name, which all of its copies share.
	types map[token.Pos]*Definition
	// MethodChanges counts the times that a method was added or changed its type.
	MethodChanges int
	// generation counts the changes of names.
	generation int
	undo       []func()
	// missed holds, by name, the last cell that failed and would have defined it.
	missed map[string]string
}

// NewNamespace returns an empty namespace.
func NewNamespace(sources *source.Set) *Namespace {
	return &Namespace{
		Sources: sources,
		Library: imports.NewLibrary(sources),
		names:   map[string]*Definition{},
		types:   map[token.Pos]*Definition{},
		missed:  map[string]string{},
	}
}

// Lookup returns what a name means now, or nil.
func (ns *Namespace) Lookup(name string) *Definition {
	d := ns.names[name]
	if d != nil && d.derivation != nil {
		return ns.rederived(d)
	}
	return ns.reimported(d)
}

// Names returns all present definitions. The caller must not change the map.
func (ns *Namespace) Names() map[string]*Definition { return ns.names }

// TypeOf returns the definition of a top-level type or of its origin, or nil.
func (ns *Namespace) TypeOf(t *types.Named) *Definition { return ns.types[t.Obj().Pos()] }

// Define makes a variable's definition the present one.
func (ns *Namespace) Define(variable *Definition) {
	ns.names[variable.Name] = variable
	ns.generation++
}

// Reset forgets every name.
func (ns *Namespace) Reset() {
	clear(ns.names)
	clear(ns.missed)
	ns.Library.Reset()
}

// NoteFailure remembers what a cell that failed was to define, for advice in later ones.
func (ns *Namespace) NoteFailure(cell string, names []string) {
	for _, name := range names {
		ns.missed[name] = cell
	}
}

// Intended returns the names that a cell would define. Call it before Check, which rewrites the cell.
func Intended(syntax *source.Syntax) []string {
	decls := slices.Clip(syntax.Decls)
	var names []string
	for _, stmt := range syntax.Main.Body.List {
		switch stmt := stmt.(type) {
		case *ast.DeclStmt:
			decls = append(decls, stmt.Decl)
		case *ast.AssignStmt:
			for _, id := range definedBy(stmt) {
				names = append(names, id.Name)
			}
		}
	}
	return slices.AppendSeq(names, maps.Keys(declaredNames(decls)))
}

// set changes a map in a way that rollBack undoes.
func set[K comparable](ns *Namespace, m map[K]*Definition, key K, d *Definition) {
	old, had := m[key]
	m[key] = d
	ns.generation++
	ns.undo = append(ns.undo, func() {
		ns.generation++
		m[key] = old
		if !had {
			delete(m, key)
		}
	})
}

func (ns *Namespace) rollBack() {
	for i := len(ns.undo) - 1; i >= 0; i-- {
		ns.undo[i]()
	}
	ns.undo = nil
}

// IsOurs reports whether a cell declared obj.
func IsOurs(obj types.Object) bool { return obj.Pkg() != nil && obj.Pkg().Path() == "main" }

// Pos returns where a definition is.
func (d *Definition) Pos() token.Pos {
	if d.Object == nil {
		return d.decl.Pos()
	}
	return d.Object.Pos()
}

// TypeString writes t as a cell would.
func TypeString(t types.Type) string { return types.TypeString(t, Qualifier) }

// Qualifier names packages as a cell would.
func Qualifier(pkg *types.Package) string {
	if pkg.Path() == "main" {
		return ""
	}
	return pkg.Name()
}
