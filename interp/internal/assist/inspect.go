package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// Inspect returns the declaration and doc comment of the name at offset, or
// else of the innermost function whose call is open there.
func Inspect(ns *check.Namespace, src string, offset int) (text string, found bool) {
	ends := []int{len(src) - len(strings.TrimLeftFunc(src[offset:], isNamePart))}
	for _, bracket := range slices.Backward(openBrackets(src[:offset])) {
		if bracket.Kind == token.LPAREN {
			ends = append(ends, bracket.Start)
		}
	}
	// The cursor may also stand just after a call.
	if n := len(openBrackets(src[:offset])); strings.HasSuffix(src[:offset], ")") && len(openBrackets(src[:offset-1])) > n {
		ends = append(ends, openBrackets(src[:offset-1])[n].Start)
	}
	for _, end := range ends[:min(len(ends), maxCandidates)] {
		if text = describeResult(ns, src, end); text != "" {
			return strings.TrimSpace(text), true
		}
		start := nameStart(src, end)
		if !token.IsIdentifier(src[start:end]) || !startsName(src, start) {
			continue
		}
		probe(ns, src, start, end, func(s spot) bool {
			text = describe(ns, s)
			return text != ""
		})
		if path, ok := bundle.Default(src[start:end]); text == "" && ok && !strings.HasSuffix(src[:start], ".") {
			text = describePackage(src[start:end], path, bundle.Doc(path, ""))
		}
		if text != "" {
			return strings.TrimSpace(text), true
		}
	}
	return "", false
}

// maxCandidates bounds the checks that one request makes.
const maxCandidates = 8

func describePackage(name, path, doc string) string {
	return "package " + name + ` // import "` + path + `"` + "\n\n" + doc
}

func describe(ns *check.Namespace, s spot) string {
	obj := s.unit.Info.ObjectOf(s.ident)
	switch obj := obj.(type) {
	case nil:
		return ""
	case *types.PkgName:
		doc := bundle.Doc(obj.Imported().Path(), "")
		if imported := imports.Of(obj.Imported()); imported != nil {
			doc = imported.Doc(nil)
		}
		return describePackage(obj.Imported().Name(), obj.Imported().Path(), doc)
	case *types.Builtin:
		return builtins[obj.Name()]
	}
	if obj.Type() == types.Typ[types.Invalid] {
		return ""
	}
	text := declaration(obj)
	if name, ok := obj.(*types.TypeName); ok && !types.IsInterface(name.Type()) {
		text += "\n"
		for m := range types.NewMethodSet(types.NewPointer(name.Type())).Methods() {
			if method := m.Obj(); method.Exported() || check.IsOurs(method) {
				if !strings.Contains(method.Name(), source.Mark) {
					text += "\n" + declaration(method)
				}
			}
		}
	}
	return strings.TrimSpace(text) + "\n\n" + docOf(ns, s, obj)
}

func docOf(ns *check.Namespace, s spot, obj types.Object) string {
	if obj.Pkg() == nil {
		return ""
	}
	if check.IsOurs(obj) {
		d := s.unit.Origin(obj)
		if f, ok := obj.(*types.Func); ok && f.Signature().Recv() != nil {
			d = ns.MethodOf(f)
		}
		if decl, ok := s.parent().(*ast.FuncDecl); ok {
			return decl.Doc.Text()
		} else if d != nil {
			return d.Doc
		}
		return ""
	}
	if imported := imports.Of(obj.Pkg()); imported != nil {
		return imported.Doc(obj)
	}
	name := obj.Name()
	if f, ok := obj.(*types.Func); ok && check.ReceiverOf(f) != nil {
		name = check.ReceiverOf(f).Obj().Name() + "." + name
	} else if x, ok := s.parent().(*ast.SelectorExpr); ok && s.unit.Info.Selections[x] != nil {
		owner := types.TypeString(s.unit.Info.Selections[x].Recv(), func(*types.Package) string { return "" })
		name = strings.TrimPrefix(owner, "*") + "." + name
	}
	return bundle.Doc(obj.Pkg().Path(), name)
}

// declaration returns obj much as it was declared, without what a cell cannot use.
func declaration(obj types.Object) string {
	name := strings.TrimSuffix(strings.TrimSuffix(obj.Name(), source.Mark+"body"), source.Mark)
	if obj.Pkg() != nil && !check.IsOurs(obj) && obj.Parent() != nil {
		name = obj.Pkg().Name() + "." + name
	}
	switch obj := obj.(type) {
	case *types.Func:
		if receiver := obj.Signature().Recv(); receiver != nil {
			name = "(" + strings.TrimSpace(receiver.Name()+" "+check.TypeString(receiver.Type())) + ") " + name
		}
		return "func " + name + strings.TrimPrefix(Summary(obj), "func")
	case *types.Const:
		return "const " + name + " " + check.TypeString(obj.Type()) + " = " + obj.Val().String()
	case *types.TypeName:
		if fields, ok := obj.Type().Underlying().(*types.Struct); ok {
			return "type " + name + " " + structure(fields)
		}
		return "type " + name + " " + check.TypeString(obj.Type().Underlying())
	case *types.Var:
		if obj.IsField() {
			return "field " + name + " " + Summary(obj)
		}
	}
	return "var " + name + " " + Summary(obj)
}

func structure(s *types.Struct) string {
	text := ""
	for f := range s.Fields() {
		if f.Exported() || check.IsOurs(f) {
			text += "\n    " + f.Name() + " " + check.TypeString(f.Type())
		}
	}
	if text == "" {
		return "struct"
	}
	return "struct {" + text + "\n}"
}

// Summary returns what there is to say of obj after its name, in one line.
func Summary(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return obj.Imported().Path()
	case *types.Builtin:
		signature, _, _ := strings.Cut(builtins[obj.Name()], "\n")
		return signature
	case *types.Const:
		return "const = " + obj.Val().String()
	case *types.TypeName:
		if _, ok := obj.Type().Underlying().(*types.Struct); ok && !check.IsOurs(obj) {
			return "type struct"
		}
		return "type " + check.TypeString(obj.Type().Underlying())
	}
	return check.TypeString(obj.Type())
}

var builtins = map[string]string{
	"append":  "func append(s []T, values ...T) []T\n\nReturns s with the values added, in s's own memory if they fit.",
	"cap":     "func cap(v T) int\n\nReturns how many elements a slice or a channel has room for.",
	"clear":   "func clear(v T)\n\nEmpties a map, or zeroes a slice's elements.",
	"close":   "func close(c chan<- T)\n\nTells a channel's receivers that nothing more will be sent.",
	"complex": "func complex(re, im Float) Complex\n\nReturns re + im·i.",
	"copy":    "func copy(dst, src []T) int\n\nCopies as many elements as both slices have, and returns their number.",
	"delete":  "func delete(m map[K]V, key K)\n\nRemoves a key, if the map has it.",
	"imag":    "func imag(z Complex) Float\n\nReturns the imaginary part.",
	"len":     "func len(v T) int\n\nReturns the number of elements, or of bytes in a string.",
	"make":    "func make(T, sizes ...int) T\n\nReturns a new slice of a length and capacity, or a new map or channel.",
	"max":     "func max(x T, more ...T) T\n\nReturns the largest argument, or NaN if one is NaN. A tie shares the derivative evenly.",
	"min":     "func min(x T, more ...T) T\n\nReturns the smallest argument, or NaN if one is NaN. A tie shares the derivative evenly.",
	"new":     "func new(T) *T\n\nReturns a pointer to a new zero T, or to a copy of a value.",
	"panic":   "func panic(v any)\n\nUnwinds the calls until one recovers, or else fails the cell.",
	"print":   "func print(values ...any)\n\nWrites to standard error.",
	"println": "func println(values ...any)\n\nWrites a line to standard error.",
	"real":    "func real(z Complex) Float\n\nReturns the real part.",
	"recover": "func recover() any\n\nIn a deferred function, stops a panic and returns its value.",
}
