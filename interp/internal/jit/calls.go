package jit

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

const (
	maxInlinedSteps = 150
	maxInlineDepth  = 8
)

const aCall = "a call"

func (b *builder) call(i *code.Call) {
	switch {
	case slices.ContainsFunc(slices.Concat(i.Args, i.Results), func(v vm.Var) bool { return isLarge(v.Layout) }):
		b.handOver("a call with a large array")
	case i.Compiled != nil:
		b.callCompiled(i, i.Compiled)
	case i.Dynamic != nil:
		b.dispatch(i)
	default:
		if fn := b.callable(i.Function); fn != nil {
			b.callFunction(i, fn, b.getAll(i.Args))
		} else {
			b.handOver(aCall)
		}
	}
}

func (b *builder) getAll(vars []vm.Var) (values []*value) {
	for _, v := range vars {
		values = append(values, b.get(v)...)
	}
	return values
}

// setAll spreads some values over some variables.
func (b *builder) setAll(vars []vm.Var, values []*value) {
	for _, v := range vars {
		count := len(flow.LeavesOf(v.Shape))
		b.set(v, values[:count]...)
		values = values[count:]
	}
}

// callable returns a function if machine code can call it by itself.
func (b *builder) callable(f *vm.Function) *function {
	body := b.engine.machine.Ready(f)
	if body == nil {
		b.unit.unready = append(b.unit.unready, f)
		return nil
	}
	if fn := functionOf(body); fn != nil && fn.entry != nil && fn.entry.obvious() == nil {
		return fn
	}
	return nil
}

// callFunction calls fn with the leaves of its parameters, and then those of its free variables.
func (b *builder) callFunction(i *code.Call, fn *function, arguments []*value) {
	if b.inlines(fn) {
		b.inline(i, fn, arguments)
	} else {
		b.callUnit(i, fn, arguments)
	}
}

func (b *builder) inlines(fn *function) bool {
	for a := b.activation; a != nil; a = a.caller {
		if a.function == fn {
			return false
		}
	}
	steps := countSteps(fn.flow.Order)
	const tiny = 20
	room := b.Size() < maxSize/8 || steps < tiny && b.Size() < maxSize/2
	return !b.lessons.flat && steps <= maxInlinedSteps && b.depth() < maxInlineDepth && room
}

func (b *builder) inline(i *code.Call, fn *function, arguments []*value) {
	caller, at := b.activation, b.at
	b.dropDead(b.live(at.next()))
	for _, v := range i.Results {
		first, end := b.CellsOf(v)
		clear(b.contents[b.base+first : b.base+end])
	}
	a := b.activate(fn, caller, b.lessons.path(path{caller.path, at.step(), fn}))
	a.call = at
	a.base = len(b.contents)
	b.activation = a
	b.at = point{block: a.flow.Order[0]}
	b.contents = append(b.contents, make([]*value, len(a.Cells))...)
	b.setAllAtOnce(slices.Concat(a.Body.Params, a.Body.Free), arguments)
	b.arrive(b.at.block)
	b.region(a, nil)

	for _, s := range a.returns {
		b.resume(s)
		results := b.getAll(a.Body.Results)
		s.contents = s.contents[:a.base]
		s.activation = caller
		s.at = at
		b.setAllAtOnce(i.Results, results)
		b.suspend()
	}
	b.mergeAfterStep(a.returns)
}

// setAllAtOnce is setAll for values that no cell may hold any longer.
func (b *builder) setAllAtOnce(vars []vm.Var, values []*value) {
	inMemory := slices.ContainsFunc(vars, func(v vm.Var) bool { return b.inMemory(b.activation, b.VariableOf(v)) })
	if inMemory && slices.ContainsFunc(values, (*value).isPending) {
		b.logPending(values...)
	}
	b.setAll(vars, values)
}

// callUnit calls the unit of a whole function. That is how recursion is done.
func (b *builder) callUnit(i *code.Call, fn *function, arguments []*value) {
	target := fn.entry.form(b.log != nil)
	b.unit.callees = append(b.unit.callees, target)
	words := b.asStored(arguments)
	site := b.callSite()
	b.withFallback(aCall, func(f *fork) {
		link := mir.Place{Base: b.Pointer(unsafe.Pointer(target))}
		callee := mir.Place{Base: b.Load(mir.Address, link.Plus(int(unsafe.Offsetof(form{}.callable))))}
		f.unless(b.NonZero(callee.Base).Not())
		f.unless(mir.Is(b.Load(mir.Int64, callee.Plus(int(unsafe.Offsetof(unit{}.epoch)))), mir.Equal, b.epoch()).Not())
		room := b.Load(mir.Int64, b.inContext(roomField))
		cost := b.Add(b.Load(mir.Int64, callee.Plus(int(unsafe.Offsetof(unit{}.cost)))), site.cost)
		f.unless(mir.Is(room, mir.Less, cost))
		depth := b.Load(mir.Int64, b.inContext(depthField))
		b.Seldom(mir.Is(depth, mir.Equal, b.Load(mir.Int64, b.inContext(callsField+8))), func() {
			b.Call((*context).growCalls, mir.Void, b.Context())
		})

		top := mir.Place{Base: b.Load(mir.Address, b.inContext(callsField)), Index: depth, Scale: 8}
		b.Store(mir.Int64, top, b.Pointer(unsafe.Pointer(site)))
		b.Store(mir.Int64, b.inContext(depthField), b.Add(depth, 1))
		b.Store(mir.Int64, b.inContext(roomField), b.Binary(mir.Sub, room, cost))
		pointers := b.send(words)
		b.CallRoutine(b.Load(mir.Address, callee.Plus(int(unsafe.Offsetof(unit{}.routine)))))
		b.Keep(pointers...)
		b.Store(mir.Int64, b.inContext(depthField), depth)
		b.Store(mir.Int64, b.inContext(roomField), room)
		b.snapshot = nil
		b.receive(i.Results)
		b.uncertain = true
	})
}

// deliver ends the unit of a function.
func (b *builder) deliver(results []vm.Var) {
	words := b.asStored(b.getAll(results))
	if slices.ContainsFunc(words, isPointer) {
		// Go may be stopped before it has taken them from the words. Machine code cannot.
		toGo := mir.Is(b.Load(mir.Int64, b.inContext(depthField)), mir.Equal, b.Load(mir.Int64, b.inContext(baseField)))
		b.Seldom(toGo, func() {
			for _, word := range words {
				if isPointer(word) {
					b.Call((*context).hold, mir.Void, b.Context(), word)
				}
			}
		})
	}
	b.send(words)
	b.Return()
}

func isPointer(v *mir.Value) bool { return v.Kind() == mir.Pointer }

// dispatch compiles a call of a func value or an interface's method, for what it has reached so far.
func (b *builder) dispatch(i *code.Call) {
	targets := i.Dynamic.Recent(b.engine.machine)
	b.unit.dispatches = append(b.unit.dispatches, dispatched{i.Dynamic, len(targets)})
	targets = slices.DeleteFunc(slices.Clone(targets), func(t vm.Target) bool {
		switch {
		case t.Function != nil:
		case t.Tab != nil:
			return t.Receiver.Kind() != reflect.Pointer || gonumCall(t.Compiled) == nil
		default:
			return intrinsicOf(t.Compiled) == nil && gonumCall(t.Compiled) == nil
		}
		return b.callable(t.Function) == nil || t.Tab != nil && t.Receiver.Size() > flow.MaxLeaves
	})
	if len(targets) == 0 {
		b.handOver(aCall)
		return
	}
	f := &fork{builder: b, before: b.clone(), rare: b.ColdBlock(), used: true}
	callee := b.words(i.Dynamic.Callee)
	var closure mir.Place
	if i.Dynamic.Signature != nil {
		closure = f.closureOf(callee[0])
	}
	var done []*state
	for k, t := range targets {
		matches, next := b.Block(), f.rare
		if k < len(targets)-1 {
			next = b.Block()
		}
		b.Branch(b.reaches(t, callee[0], closure), matches, next)
		b.Start(matches)
		b.callTarget(i, t, callee, closure)
		if b.state != nil {
			done = append(done, b.suspend())
		}
		if next != f.rare {
			b.state = f.before.clone()
			b.Start(next)
		}
	}
	f.join(aCall, done)
}

// closureOf returns what lies behind a func value. The rare case is that cell code did not make it.
func (f *fork) closureOf(funcValue *mir.Value) mir.Place {
	layout := vm.Closures()
	startsWith := func(p *mir.Value, code uintptr) {
		f.unless(mir.Is(f.Load(mir.Int64, mir.Place{Base: p}), mir.Equal, f.Int(int(code))).Not())
	}
	f.unless(f.NonZero(funcValue).Not())
	startsWith(funcValue, layout.MadeCode)
	inner := f.Load(mir.Address, mir.Place{Base: funcValue, Offset: layout.Inner})
	startsWith(inner, layout.InnerCode)
	return mir.Place{Base: f.Load(mir.Address, mir.Place{Base: inner, Offset: layout.Closure})}
}

func (b *builder) reaches(t vm.Target, tab *mir.Value, closure mir.Place) mir.Condition {
	switch {
	case t.Tab != nil:
		return mir.Is(tab, mir.Equal, b.Pointer(t.Tab))
	case t.Function != nil:
		return mir.Is(b.Load(mir.Address, closure.Plus(vm.Closures().Function)), mir.Equal, b.Pointer(unsafe.Pointer(t.Function)))
	}
	return mir.Is(b.Load(mir.Address, closure.Plus(vm.Closures().Compiled)), mir.Equal, b.Pointer(unsafe.Pointer(t.Compiled)))
}

func (b *builder) callTarget(i *code.Call, t vm.Target, callee []*mir.Value, closure mir.Place) {
	switch {
	case t.Function != nil:
	case t.Tab != nil:
		gonumCall(t.Compiled)(b, i, slices.Insert(b.getAll(i.Args), 0, plain(callee[1])))
		return
	default:
		b.callCompiled(i, t.Compiled)
		return
	}
	fn := b.callable(t.Function)
	if fn == nil { // a definition has changed just now
		b.handOver(aCall)
		return
	}
	arguments := b.getAll(i.Args)
	switch {
	case t.Tab != nil && rtype.Direct(t.Receiver):
		arguments = slices.Insert(arguments, 0, plain(callee[1]))
	case t.Tab != nil:
		arguments = append(b.load(mir.Place{Base: callee[1]}, fn.Body.Params[0].Layout), arguments...)
	default:
		bindings := b.Load(mir.Address, closure.Plus(vm.Closures().Bindings))
		var captured vm.Block
		for _, free := range fn.Body.Free {
			at := mir.Place{Base: bindings, Offset: int(captured.Add(free.Layout).Offset)}
			arguments = append(arguments, b.load(at, free.Layout)...)
		}
	}
	b.callFunction(i, fn, arguments)
}
