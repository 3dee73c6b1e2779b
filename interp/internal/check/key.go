package check

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// contextName is the constant in which a unit's package keeps its context.
const contextName = source.Mark + "context"

// SetContext tells the types that u declares within functions apart from those
// of the same declarations in another instance of a generic function.
func (u *Unit) SetContext(instance string) {
	var b strings.Builder
	b.WriteString(instance)
	// A constant that was redefined may have changed the length of an array.
	for _, spec := range typeSpecs(u.File) {
		needs, _ := u.Needs(spec)
		for _, d := range needs {
			fmt.Fprint(&b, " ", d.Object.Pos())
			if c, ok := d.Object.(*types.Const); ok {
				fmt.Fprint(&b, "=", c.Val())
			}
		}
	}
	u.Package.Scope().Insert(types.NewConst(token.NoPos, u.Package, contextName, types.Typ[types.String], constant.MakeString(b.String())))
}

// Key returns a text that is the same for identical types, whatever their units.
func (ns *Namespace) Key(t types.Type) string {
	w := keyWriter{ns: ns}
	w.typ(t)
	return w.String()
}

// ObjectKey is the Key of a definition's type, with a method's kind of receiver.
func (ns *Namespace) ObjectKey(d *Definition) string {
	key := ns.Key(d.Object.Type())
	if d.Receiver != nil {
		if _, ok := d.Object.Type().(*types.Signature).Recv().Type().(*types.Pointer); ok {
			return "*" + key
		}
	}
	return key
}

type keyWriter struct {
	strings.Builder
	ns *Namespace
	// While a shape is written, these hold the imported types that it has met.
	reached []*types.Named
	seen    map[*types.Named]bool
}

func (w *keyWriter) write(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			w.WriteString(part)
		case types.Type:
			w.typ(part)
		default:
			fmt.Fprint(w, part)
		}
	}
}

func (w *keyWriter) typ(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		w.WriteString(types.Typ[t.Kind()].Name()) // byte is uint8
	case *types.Pointer:
		w.write("*", t.Elem())
	case *types.Slice:
		w.write("[]", t.Elem())
	case *types.Array:
		w.write("[", t.Len(), "]", t.Elem())
	case *types.Chan:
		w.write("chan", t.Dir(), " ", t.Elem())
	case *types.Map:
		w.write("map[", t.Key(), "]", t.Elem())
	case *types.Tuple:
		w.write("(")
		for v := range t.Variables() {
			w.write(v.Type(), ",")
		}
		w.write(")")
	case *types.Signature:
		w.write("func", t.TypeParams().Len(), t.Params(), t.Variadic(), t.Results())
	case *types.Struct:
		w.write("struct{")
		for i := range t.NumFields() {
			f := t.Field(i)
			w.write(f.Id(), " ", f.Embedded(), " ", f.Type(), fmt.Sprintf("%q;", t.Tag(i)))
		}
		w.write("}")
	case *types.Interface:
		w.write("interface{")
		for m := range t.Methods() {
			w.write(m.Id(), " ", m.Type(), ";")
		}
		w.write("}")
	case *types.TypeParam:
		w.write("$", t.Index())
	case *types.Named:
		w.named(t)
	}
}

func (w *keyWriter) named(t *types.Named) {
	switch obj := t.Obj(); {
	case IsOurs(obj):
		w.write("#", int(obj.Pos()))
		if context, ok := obj.Pkg().Scope().Lookup(contextName).(*types.Const); ok && w.ns.TypeOf(t) == nil {
			w.write("<", constant.StringVal(context.Val()), ">")
		}
	case IsImported(obj):
		w.imported(t.Origin())
	case HasSource(obj):
		w.write(source.Mark, obj.Pkg().Path(), ".", obj.Name())
	case obj.Pkg() != nil:
		w.write(obj.Pkg().Path(), ".", obj.Name())
		if obj.Parent() != nil && obj.Parent() != obj.Pkg().Scope() { // within an understudy's function
			w.write("#", int(obj.Pos()))
		}
	default:
		w.write(obj.Name())
	}
	for arg := range t.TypeArgs().Types() {
		w.write("[", arg, "]")
	}
}

// HasSource reports whether obj is one of the bundled generics that nabla
// interprets, or belongs with them.
func HasSource(obj types.Object) bool {
	files, _ := bundle.Generics(obj.Pkg())
	return files != nil
}
