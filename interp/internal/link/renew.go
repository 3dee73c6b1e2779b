package link

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/lower"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// named returns the function that stands for a name with a type, whichever cell defines it.
func (l *Linker) named(receiver *check.Definition, obj *types.Func, typeArgs []types.Type) *vm.Function {
	was := &check.Definition{Name: obj.Name(), Object: obj, Receiver: receiver}
	typeKey, key := l.ns.ObjectKey(was), obj.Name()
	if receiver != nil {
		key = l.ns.ObjectKey(receiver) + "." + key
	}
	if key += " " + typeKey + l.keys(typeArgs); l.functions[key] == nil {
		t := &target{Linker: l, name: obj.Name(), receiver: receiver, typeKey: typeKey, typeArgs: typeArgs}
		l.functions[key] = l.deferred(t.compile)
	}
	return l.functions[key]
}

// A target is what a call by name refers to.
type target struct {
	*Linker
	name     string
	receiver *check.Definition
	typeKey  string
	typeArgs []types.Type
}

func (t *target) title() string {
	if t.receiver != nil {
		return t.receiver.Name + "." + t.name
	}
	return t.name
}

// present returns the definition that the name has now, which must have the old type.
func (t *target) present() *check.Definition {
	d := t.ns.Lookup(t.name)
	if t.receiver != nil {
		d = t.receiver.Methods[t.name]
	}
	if d == nil {
		panic(vm.NewMistake(t.title()+" is no longer defined", ""))
	}
	if _, ok := d.Object.(*types.Func); !ok || !check.IsOurs(d.Object) || t.ns.ObjectKey(d) != t.typeKey {
		panic(vm.NewMistake(fmt.Sprintf("this call needs the earlier %s, which %s", t.title(), t.redefinition(d)),
			"Run the cell that made this func value again."))
	}
	return d
}

func (t *target) compile() *vm.Body {
	d := t.present()
	var needs []*check.Definition
	for _, name := range slices.Sorted(maps.Keys(d.Uses)) {
		if used := d.Uses[name]; used != nil && check.IsOurs(used.Object) {
			if _, isImport := used.Object.(*types.PkgName); !isImport {
				needs = append(needs, used)
			}
		}
	}
	r := &recipe{Linker: t.Linker, name: t.title(), origin: origin{function: d, typeArgs: t.typeArgs}, needs: needs}
	r.replaced = func() *vm.Body {
		if t.present() != d {
			return t.compile()
		}
		return nil
	}
	return r.compile()
}

// literal returns the function of a func literal within p's root.
func (p *program) literal(fn *ssa.Function) *vm.Function {
	r := &recipe{Linker: p.Linker, name: lower.Name(fn), origin: p.origin, shape: p.shapeOf(fn)}
	r.needs, r.usesMethods = p.unit.Needs(fn.Syntax())
	r.usesImported = p.unit.UsesImported(fn.Syntax())
	for f := fn; f.Parent() != nil; f = f.Parent() {
		r.path = slices.Insert(r.path, 0, slices.Index(f.Parent().AnonFuncs, f))
	}
	checkedAs := r.meaning(r.needs, p.checkedAt)
	return p.deferred(func() *vm.Body {
		if slices.Equal(checkedAs, r.meaning(r.present(), p.changes())) {
			return r.lower(p, fn)
		}
		return r.compile()
	})
}

// shapeOf returns what the holders of a function rely on.
func (l *Linker) shapeOf(fn *ssa.Function) string {
	list := []types.Type{fn.Signature}
	for _, v := range fn.FreeVars {
		list = append(list, v.Type())
	}
	return l.keys(list)
}

// A recipe is how to compile a function, or a func literal within one.
type recipe struct {
	*Linker
	origin
	name  string
	path  []int  // to the literal, by its place in each enclosing function
	shape string // of the literal

	needs        []*check.Definition
	usesMethods  bool
	usesImported bool
	// replaced returns the body of the function that has taken this one's name, or nil.
	replaced func() *vm.Body
}

// present returns what the names that the code needs mean now.
func (r *recipe) present() []*check.Definition {
	now := make([]*check.Definition, len(r.needs))
	for i, was := range r.needs {
		// A method stays with its own type, for the sake of that type's values.
		if now[i] = r.ns.Lookup(was.Name); was == r.function.Receiver {
			now[i] = was
		}
		again := fmt.Sprintf("Run %s again.", r.ns.Sources.CellOf(r.function.Pos()))
		switch {
		case now[i] == nil || !r.canReplace(was, now[i]) && now[i].Object.Pos() < was.Object.Pos() && check.IsOurs(now[i].Object):
			at, _ := r.ns.Sources.Locate(was.Object.Pos())
			panic(vm.NewMistake(fmt.Sprintf("%s uses %s, which is not defined yet", r.name, was.Name), fmt.Sprintf("Its declaration at %v has to run first.", at)))
		case !r.canReplace(was, now[i]):
			panic(vm.NewMistake(fmt.Sprintf("%s uses %s, which %s", r.name, was.Name, r.redefinition(now[i])), again))
		}
	}
	return now
}

// canReplace reports whether code that used was may use now. A constant's type
// depends on its use, so only checking the code again can tell.
func (l *Linker) canReplace(was, now *check.Definition) bool {
	kinds := kindOf(was) + " " + kindOf(now)
	switch kinds {
	case "const const", "const var", "var const":
		return true
	case "type type", "var var", "func func", "var func", "func var":
		return was == now || l.ns.ObjectKey(was) == l.ns.ObjectKey(now)
	}
	return false
}

func kindOf(d *check.Definition) string {
	switch d.Object.(type) {
	case *types.Const:
		return "const"
	case *types.Var:
		return "var"
	case *types.Func:
		return "func"
	case *types.TypeName:
		return "type"
	}
	return "import"
}

// redefinition tells how d took over its name.
func (l *Linker) redefinition(d *check.Definition) string {
	switch cell := l.ns.Sources.CellOf(d.Object.Pos()); {
	case kindOf(d) == "import" || cell == "":
		return "is now imported"
	case kindOf(d) == "type":
		return cell + " has redefined"
	default:
		return fmt.Sprintf("%s has redefined with the type %s", cell, check.TypeString(d.Object.Type()))
	}
}

// changes counts what can give code another meaning though its names keep theirs.
type changes struct{ methods, imports, relinks int }

func (l *Linker) changes() changes {
	return changes{l.ns.MethodChanges, l.ns.Library.Generation, l.relinks}
}

// meaning returns what is the same for two lists of definitions if code checks alike with both.
func (r *recipe) meaning(definitions []*check.Definition, at changes) (meaning []any) {
	for _, d := range definitions {
		if kind := kindOf(d); (kind == "var" || kind == "func") && check.IsOurs(d.Object) {
			meaning = append(meaning, kind)
		} else {
			meaning = append(meaning, d)
		}
	}
	if r.usesMethods {
		meaning = append(meaning, at.methods)
	}
	if r.usesImported {
		meaning = append(meaning, at.imports)
	}
	return append(meaning, at.relinks)
}

// state returns what is the same for as long as the compiled code is right.
func (r *recipe) state() []any {
	state := r.meaning(r.present(), r.changes())
	for _, d := range r.needs {
		state = append(state, r.variables[d.Name])
	}
	return state
}

func (r *recipe) compile() *vm.Body {
	from := r.origin
	from.changed = map[string]*check.Definition{}
	maps.Copy(from.changed, r.changed)
	for i, now := range r.present() {
		// A literal in a cell's statements also needs the variables that they declare.
		if was := r.needs[i]; r.function.Uses[was.Name] == was || r.changed[was.Name] == was {
			from.changed[was.Name] = now
		}
	}
	u, err := r.ns.Recheck(r.function, from.changed, r.typeArgs)
	if list, ok := errors.AsType[source.Errors](err); ok {
		panic(r.mistake(r.name, list))
	}
	p := r.load(u, from)
	fn := p.root
	for _, i := range r.path {
		fn = fn.AnonFuncs[i]
	}
	if r.path == nil {
		_, r.usesMethods = u.Needs(u.File.Decls[0])
		r.usesImported = u.UsesImported(u.File.Decls[0])
	}
	if r.path != nil && r.shapeOf(fn) != r.shape || r.path == nil && !u.KeepsSignature(r.function) {
		panic(vm.NewMistake(r.name+" uses a constant or an imported type that was redefined, and has changed its type",
			fmt.Sprintf("Run %s again.", r.ns.Sources.CellOf(r.function.Pos()))))
	}
	return r.lower(p, fn)
}

func (r *recipe) lower(p *program, fn *ssa.Function) *vm.Body {
	body, state := p.lower(fn, true), r.state()
	body.Renew = r.locked(func() *vm.Body {
		if r.replaced != nil {
			if successor := r.replaced(); successor != nil {
				return successor
			}
		}
		if slices.Equal(state, r.state()) {
			return body
		}
		return r.compile()
	})
	return body
}
