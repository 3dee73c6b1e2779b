package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/flat"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A place is an address as an expression such as (*p).F1[i], so that one line
// of flat Go can find it and load or store.
type place struct {
	vm.Place
	typ  types.Type
	text string // "" for a root, and for a fixed place
	// A fixed place is at an offset in the frame or in a global, and is a variable to yaegi.
	fixed  bool
	base   unsafe.Pointer
	offset uintptr
}

// maxInFrame is the size past which a local variable goes on the heap, since
// every frame is charged for its variables whether it reaches them or not.
const maxInFrame = 1 << 10

// place returns the place that a pointer points at.
func (l *lowerer) place(pointer ssa.Value) *place {
	if l.places[pointer] == nil {
		l.places[pointer] = l.newPlace(pointer)
	}
	return l.places[pointer]
}

func (l *lowerer) newPlace(pointer ssa.Value) *place {
	t := elementOf(pointer.Type())
	switch v := pointer.(type) {
	case *ssa.Global:
		address := l.Global(v, false)
		return &place{Place: vm.Place{Root: l.pointerTo(address), Kind: vm.ThroughPointer}, typ: t, fixed: true, base: address}
	case *ssa.Alloc:
		if l.fitsInFrame(v) {
			return inFrame(l.temporary(t), t)
		}
	case *ssa.FieldAddr:
		whole := l.place(v.X)
		offset := l.Layout(whole.typ).Shape.Field(v.Field).Offset
		return l.within(whole, t, vm.PlaceStep{Offset: offset}, fmt.Sprint(".F", v.Field))
	case *ssa.IndexAddr:
		if _, ok := v.X.Type().Underlying().(*types.Slice); ok {
			return l.indexed(l.value(v.X), reflect.SliceOf(l.Layout(t).Shape), v.Index, t)
		}
		return l.element(l.place(v.X), v.Index, t)
	}
	return &place{Place: vm.Place{Root: l.value(pointer), Kind: vm.ThroughPointer}, typ: t}
}

func inFrame(v vm.Var, t types.Type) *place {
	return &place{Place: vm.Place{Root: v, Kind: vm.InFrame}, typ: t, fixed: true, offset: v.Offset}
}

// within returns a part of whole.
func (l *lowerer) within(whole *place, t types.Type, step vm.PlaceStep, suffix string) *place {
	part := &place{Place: whole.Place, typ: t}
	part.Steps = append(slices.Clip(whole.Steps), step)
	switch {
	case whole.fixed && step.Index == nil:
		part.fixed, part.base, part.offset = true, whole.base, whole.offset+step.Offset
	case whole.fixed || whole.text != "":
		part.text = l.placeText(whole) + suffix
	default:
		part.text = "(" + l.placeText(whole) + ")" + suffix
	}
	return part
}

// element returns an element of an array.
func (l *lowerer) element(array *place, index ssa.Value, t types.Type) *place {
	length, stride := array.typ.Underlying().(*types.Array).Len(), l.Layout(t).Size()
	if c, ok := index.(*ssa.Const); ok && array.fixed && c.Uint64() < uint64(length) {
		return l.within(array, t, vm.PlaceStep{Offset: uintptr(c.Uint64()) * stride}, "")
	}
	i := l.value(index)
	return l.within(array, t, vm.PlaceStep{Index: &i, Length: int(length), Stride: stride}, l.format("[%s]", i))
}

// indexed returns an element of the slice or string in v.
func (l *lowerer) indexed(v vm.Var, as reflect.Type, index ssa.Value, t types.Type) *place {
	i := l.value(index)
	return &place{
		Place: vm.Place{Root: v, Kind: vm.ThroughSlice, Steps: []vm.PlaceStep{{Index: &i, Stride: l.Layout(t).Size()}}},
		typ:   t, text: l.format("%s[%s]", l.view(flat.Variable{Type: as, Offset: v.Offset}), i),
	}
}

func (l *lowerer) placeText(p *place) string {
	switch shape := l.Layout(p.typ).Shape; {
	case p.fixed:
		return l.view(flat.Variable{Type: shape, Base: p.base, Offset: p.offset})
	case p.text == "":
		return "*" + l.view(flat.Variable{Type: reflect.PointerTo(shape), Offset: p.Root.Offset})
	}
	return p.text
}

// use emits a line in which p stands.
func (l *lowerer) use(p *place, format string, args ...any) {
	line := vm.Line{Text: l.format(format, args...)}
	if !p.fixed {
		line.Explain = p.Check
	}
	l.line(line)
}

func (l *lowerer) fitsInFrame(a *ssa.Alloc) bool {
	return (!a.Heap && !escapes(a) || onlyAppended(a)) && l.elementLayout(a.Type()).Size() <= maxInFrame
}

// onlyAppended reports whether a is the array of the x, y in append(s, x, y).
func onlyAppended(a *ssa.Alloc) bool {
	return a.Comment == "varargs" && !slices.ContainsFunc(users(a), func(user ssa.Instruction) bool {
		slice, ok := user.(*ssa.Slice)
		return ok && slices.ContainsFunc(users(slice), func(user ssa.Instruction) bool { return builtinName(user) != "append" })
	})
}

// escapes reports whether a pointer, or one to a part of its target, is needed as a value.
func escapes(pointer ssa.Value) bool {
	return slices.ContainsFunc(users(pointer), func(user ssa.Instruction) bool {
		part, isPart := partOf(user, pointer)
		return isPart && escapes(part) || !isPart && !accesses(user, pointer)
	})
}

// partOf returns instr, if it is the address of a part of what pointer points at.
func partOf(instr ssa.Instruction, pointer ssa.Value) (ssa.Value, bool) {
	switch i := instr.(type) {
	case *ssa.FieldAddr:
		return i, i.X == pointer
	case *ssa.IndexAddr:
		return i, i.X == pointer
	}
	return nil, false
}

// accesses reports whether instr does nothing with pointer but load or store through it.
func accesses(instr ssa.Instruction, pointer ssa.Value) bool {
	switch i := instr.(type) {
	case *ssa.UnOp:
		return i.Op == token.MUL && i.X == pointer
	case *ssa.Store:
		return i.Addr == pointer && i.Val != pointer
	}
	return false
}

func (l *lowerer) alloc(a *ssa.Alloc) {
	t := elementOf(a.Type())
	if array, ok := t.Underlying().(*types.Array); ok && a.Comment == "makeslice" {
		l.op(vm.NewArray(l.value(a), l.Layout(array.Elem()), int(array.Len())))
	} else if !l.fitsInFrame(a) {
		l.op(vm.New(l.value(a), l.Layout(t)))
	} else if !a.Heap {
		l.op(vm.Clear(l.place(a).Root))
	}
}

// address lowers &x.f or &x[i], which is mostly left to the line that uses it.
func (l *lowerer) address(pointer ssa.Value, following []ssa.Instruction) {
	p := l.place(pointer)
	asValue := slices.ContainsFunc(users(pointer), func(user ssa.Instruction) bool {
		_, isPart := partOf(user, pointer)
		return !isPart && !accesses(user, pointer)
	})
	switch {
	case asValue:
		l.noteEscape(pointer)
		l.op(vm.Address(l.value(pointer), &p.Place))
	case !p.fixed && !usedAtOnce(pointer, following):
		l.op(p.Check)
	}
}

// noteEscape tells the linker if a pointer leads into a global.
func (l *lowerer) noteEscape(pointer ssa.Value) {
	switch v := pointer.(type) {
	case *ssa.Global:
		l.Global(v, true)
	case *ssa.FieldAddr:
		l.noteEscape(v.X)
	case *ssa.IndexAddr:
		l.noteEscape(v.X)
	}
}

// usedAtOnce reports whether the next line would panic for a bad pointer, as its own line should have.
func usedAtOnce(pointer ssa.Value, following []ssa.Instruction) bool {
	next := following[slices.IndexFunc(following, func(i ssa.Instruction) bool { return !isDebug(i) })]
	_, isPart := partOf(next, pointer)
	return isPart || accesses(next, pointer)
}

func (l *lowerer) load(result ssa.Value, p *place) {
	if len(users(result)) == 0 && (p.fixed || l.onlyCounted(result.(*ssa.UnOp))) {
		return
	}
	if p.Kind != vm.InFrame {
		l.line(vm.Line{Op: vm.Reading(&p.Place, l.Layout(p.typ)), Observed: true})
	}
	if p.Kind == vm.ThroughSlice && len(p.Steps) == 1 && p.Steps[0].Index.Shape.Kind() == reflect.Int {
		l.op(vm.LoadElement(l.value(result), p.Root, *p.Steps[0].Index))
		return
	}
	l.use(p, "%s = %s", l.value(result), l.placeText(p))
}

// onlyCounted reports whether a load is the *p of a range that needs only the array's length.
func (l *lowerer) onlyCounted(load *ssa.UnOp) bool {
	_, isArray := load.Type().Underlying().(*types.Array)
	if _, fromCall := load.X.(*ssa.Call); !isArray || fromCall || !l.sited {
		return false
	}
	_, inRange := l.statementAt(load.Pos()).(*ast.RangeStmt)
	return inRange
}

// isBlank reports whether a pointer leads into a field named _, which stays zero.
func isBlank(pointer ssa.Value) bool {
	f, ok := pointer.(*ssa.FieldAddr)
	return ok && (elementOf(f.X.Type()).Underlying().(*types.Struct).Field(f.Field).Name() == "_" || isBlank(f.X))
}

func (l *lowerer) store(s *ssa.Store) {
	if isBlank(s.Addr) {
		return
	}
	p, v := l.place(s.Addr), l.value(s.Val)
	if p.Kind != vm.InFrame {
		l.line(vm.Line{Op: vm.Writing(&p.Place, v.Layout), Observed: true})
	}
	l.use(p, "%s = %s", l.placeText(p), v)
	if _, isConstant := s.Val.(*ssa.Const); p.Kind != vm.InFrame && v.HasFloats() && !isConstant {
		l.op(vm.Stored(&p.Place, v))
	}
}

func (l *lowerer) index(i *ssa.Index) {
	x := l.value(i.X)
	var p *place
	if isString(i.X.Type()) {
		p = l.indexed(x, x.Shape, i.Index, i.Type())
	} else {
		p = l.element(inFrame(x, i.X.Type()), i.Index, i.Type())
	}
	l.use(p, "%s = %s", l.value(i), l.placeText(p))
}

func (l *lowerer) slice(s *ssa.Slice) vm.Op {
	slicing := &vm.Slicing{Result: l.value(s), Low: l.optional(s.Low), High: l.optional(s.High), Max: l.optional(s.Max)}
	if !isString(s.Type()) {
		slicing.Stride = l.elementLayout(s.Type()).Size()
	}
	if pointer, ok := s.X.Type().Underlying().(*types.Pointer); ok {
		l.noteEscape(s.X)
		slicing.Array, slicing.Length = &l.place(s.X).Place, int(pointer.Elem().Underlying().(*types.Array).Len())
	} else {
		slicing.X = l.value(s.X)
	}
	return vm.Slice(slicing)
}
