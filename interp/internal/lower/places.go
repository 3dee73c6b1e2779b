package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// maxInFrame is the size past which a local variable goes on the heap, since
// every frame is charged for its variables whether it reaches them or not.
const maxInFrame = 1 << 10

// place returns the place that a pointer points at.
func (l *lowerer) place(pointer ssa.Value) *code.Place {
	if l.places[pointer] == nil {
		l.places[pointer] = l.newPlace(pointer)
	}
	return l.places[pointer]
}

// noField marks a step to an element.
const noField = -1

func (l *lowerer) newPlace(pointer ssa.Value) *code.Place {
	target := l.elementLayout(pointer.Type())
	switch v := pointer.(type) {
	case *ssa.Global:
		address := l.Global(v, false)
		global := rootPlace(l.pointerTo(address), vm.ThroughPointer, target)
		global.Global = address
		return global
	case *ssa.Alloc:
		if l.fitsInFrame(v) {
			return rootPlace(l.body.Memory.Add(target), vm.InFrame, target)
		}
	case *ssa.FieldAddr:
		whole := l.place(v.X)
		return whole.Select(vm.PlaceStep{Offset: whole.Layout().Shape.Field(v.Field).Offset}, v.Field, target)
	case *ssa.IndexAddr:
		if _, ok := v.X.Type().Underlying().(*types.Slice); ok {
			return l.indexed(l.value(v.X), v.Index, target)
		}
		return l.element(l.place(v.X), v.Index, target)
	}
	return rootPlace(l.value(pointer), vm.ThroughPointer, target)
}

func rootPlace(root vm.Var, kind vm.RootKind, target *vm.Layout) *code.Place {
	return &code.Place{Place: vm.Place{Root: root, Kind: kind}, Layouts: []*vm.Layout{target}}
}

// element returns an element of an array.
func (l *lowerer) element(array *code.Place, index ssa.Value, element *vm.Layout) *code.Place {
	length := array.Layout().Shape.Len()
	if c, ok := index.(*ssa.Const); ok && array.Fixed() && c.Uint64() < uint64(length) {
		return array.Select(vm.PlaceStep{Offset: uintptr(c.Uint64()) * element.Size()}, noField, element)
	}
	step := vm.PlaceStep{Index: new(l.value(index)), Length: length, Stride: element.Size()}
	return array.Select(step, noField, element)
}

// indexed returns an element of the slice or string in v.
func (l *lowerer) indexed(v vm.Var, index ssa.Value, element *vm.Layout) *code.Place {
	step := vm.PlaceStep{Index: new(l.value(index)), Stride: element.Size()}
	return rootPlace(v, vm.ThroughSlice, nil).Select(step, noField, element)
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

// listedElements returns the array in the frame that v is the whole of, if v is the x, y in append(s, x, y).
func (l *lowerer) listedElements(v ssa.Value) *vm.Var {
	if slice, ok := v.(*ssa.Slice); ok {
		if array, ok := slice.X.(*ssa.Alloc); ok && l.fitsInFrame(array) {
			return &l.place(array).Root
		}
	}
	return nil
}

func (l *lowerer) alloc(a *ssa.Alloc) {
	t := elementOf(a.Type())
	array, isArray := t.Underlying().(*types.Array)
	switch {
	case isArray && a.Comment == "makeslice":
		l.emit(&code.New{Result: l.value(a), Element: l.Layout(array.Elem()), IsArray: true, Length: int(array.Len())})
	case !l.fitsInFrame(a):
		l.emit(&code.New{Result: l.value(a), Element: l.Layout(t)})
	case !a.Heap:
		l.emit(&code.Zero{Result: l.place(a).Root})
	}
}

// address lowers &x.f or &x[i], which is mostly left to the instruction that uses it.
func (l *lowerer) address(pointer ssa.Value, following []ssa.Instruction) {
	p := l.place(pointer)
	asValue := slices.ContainsFunc(users(pointer), func(user ssa.Instruction) bool {
		_, isPart := partOf(user, pointer)
		return !isPart && !accesses(user, pointer)
	})
	switch {
	case asValue:
		l.noteEscape(pointer)
		l.emit(&code.Address{Result: l.value(pointer), Of: p})
	case !p.Fixed() && !usedAtOnce(pointer, following):
		l.emit(&code.Check{Place: p})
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

// usedAtOnce reports whether the next instruction would panic for a bad pointer, as its own should have.
func usedAtOnce(pointer ssa.Value, following []ssa.Instruction) bool {
	next := following[slices.IndexFunc(following, func(i ssa.Instruction) bool { return !isDebug(i) })]
	_, isPart := partOf(next, pointer)
	return isPart || accesses(next, pointer)
}

func (l *lowerer) load(load *ssa.UnOp) {
	p := l.place(load.X)
	if len(users(load)) > 0 || !p.Fixed() && !l.onlyCounted(load) {
		l.emit(&code.Load{Result: l.value(load), From: p})
	}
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
	_, isConstant := s.Val.(*ssa.Const)
	l.emit(&code.Store{To: l.place(s.Addr), Value: l.value(s.Val), Constant: isConstant})
}

func (l *lowerer) index(i *ssa.Index) {
	x := l.value(i.X)
	result := l.value(i)
	if isString(i.X.Type()) {
		l.emit(&code.Load{Result: result, From: l.indexed(x, i.Index, result.Layout)})
		return
	}
	l.emit(&code.Load{Result: result, From: l.element(rootPlace(x, vm.InFrame, x.Layout), i.Index, result.Layout)})
}

func (l *lowerer) slice(s *ssa.Slice) {
	if l.listedElements(s) != nil {
		return // its append does that
	}
	slicing := vm.Slicing{Result: l.value(s), Low: l.optional(s.Low), High: l.optional(s.High), Max: l.optional(s.Max)}
	if !isString(s.Type()) {
		slicing.Stride = l.elementLayout(s.Type()).Size()
	}
	if pointer, ok := s.X.Type().Underlying().(*types.Pointer); ok {
		l.noteEscape(s.X)
		slicing.Array = &l.place(s.X).Place
		slicing.Length = int(pointer.Elem().Underlying().(*types.Array).Len())
	} else {
		slicing.X = l.value(s.X)
	}
	l.emit(&code.Slice{Slicing: slicing})
}
