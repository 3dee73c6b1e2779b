package mir

import (
	"math"
	"unsafe"
)

// An identity is all that decides an instruction's result.
type identity struct {
	op            Op
	kind          Kind
	cell          Cell
	test          test
	args          [4]*Value
	number        int64
	scale, memory int
}

func (f *Func) append(v *Value) *Value {
	v.block = f.current
	f.current.values = append(f.current.values, v)
	f.size++
	if v.isCall() && !f.current.cold {
		f.hotCalls++
	}
	return v
}

// reuse returns an equal instruction that has surely run, or else appends v.
func (f *Func) reuse(v *Value, memory int) *Value {
	key := identity{op: v.op, kind: v.kind, cell: v.cell, test: v.test, number: v.number, scale: v.scale, memory: memory}
	if copy(key.args[:], v.args) < len(v.args) {
		return f.append(v)
	}
	if earlier := f.known[key]; earlier != nil && dominates(earlier.block, f.current) {
		return earlier
	}
	f.known[key] = v
	return f.append(v)
}

type constantKey struct {
	kind Kind
	bits int64
}

// Constant returns the value with the given bits. It takes no register.
func (f *Func) Constant(kind Kind, bits int64) *Value {
	key := constantKey{kind, bits}
	if f.constants[key] == nil {
		f.constants[key] = &Value{op: opConstant, kind: kind, number: bits}
	}
	return f.constants[key]
}

// Int returns a constant integer.
func (f *Func) Int(n int) *Value { return f.Constant(Int, int64(n)) }

// Float returns a constant float64.
func (f *Func) Float(x float64) *Value { return f.floatOf(Float, x) }

func (f *Func) floatOf(kind Kind, x float64) *Value {
	if kind == Single {
		return f.Constant(kind, int64(math.Float32bits(float32(x))))
	}
	return f.Constant(kind, int64(math.Float64bits(x)))
}

func (v *Value) float() float64 {
	if v.kind == Single {
		return float64(math.Float32frombits(uint32(v.number)))
	}
	return math.Float64frombits(uint64(v.number))
}

// Pointer returns a constant pointer to what is not on a stack. The routine keeps that alive.
func (f *Func) Pointer(p unsafe.Pointer) *Value {
	f.referenced = append(f.referenced, p)
	return f.Constant(Pointer, int64(uintptr(p)))
}

// Binary applies an operation of two values. An integer is never divided by 0 or by -1: see Quotient.
func (f *Func) Binary(op Op, x, y *Value) *Value {
	commutes := op == Add || op == Mul || op == And || op == Or || op == Xor
	if commutes && x.kind == Int && x.op == opConstant {
		x, y = y, x
	}
	if simpler := f.fold(op, x, y); simpler != nil {
		return simpler
	}
	return f.reuse(&Value{op: op, kind: x.kind, args: []*Value{x, y}}, 0)
}

// Add returns x + n for an integer or a pointer.
func (f *Func) Add(x *Value, n int) *Value { return f.Binary(Add, x, f.Int(n)) }

// Unary applies an operation of one float.
func (f *Func) Unary(op Op, x *Value) *Value {
	if x.op == opConstant && !math.IsNaN(x.float()) {
		switch {
		case op == Neg:
			return f.floatOf(x.kind, -x.float())
		case op == Sqrt && x.float() >= 0:
			return f.floatOf(x.kind, math.Sqrt(x.float()))
		}
	}
	return f.reuse(&Value{op: op, kind: x.kind, args: []*Value{x}}, 0)
}

// Extend returns what a cell would hold if the integer x were stored in it.
func (f *Func) Extend(x *Value, to Cell) *Value {
	switch {
	case to.Size() == wordBytes, (x.op == opLoad || x.op == opExtend) && x.cell == to:
		return x
	case x.op == opConstant:
		spare := 64 - 8*to.Size()
		if to == Int8 || to == Int16 || to == Int32 {
			return f.Constant(Int, x.number<<spare>>spare)
		}
		return f.Constant(Int, int64(uint64(x.number)<<spare>>spare))
	}
	return f.reuse(&Value{op: opExtend, kind: Int, cell: to, args: []*Value{x}}, 0)
}

// Convert is Go's conversion among int64, float64 and float32.
func (f *Func) Convert(x *Value, to Kind) *Value {
	switch {
	case x.kind == to:
		return x
	case x.op == opConstant && x.kind == Int && to == Float:
		return f.Float(float64(x.number))
	}
	return f.reuse(&Value{op: opConvert, kind: to, args: []*Value{x}}, 0)
}

// Reinterpret returns the bits of x as another kind. Those of a Single are an unsigned integer.
func (f *Func) Reinterpret(x *Value, to Kind) *Value {
	switch {
	case x.kind == to:
		return x
	case x.op == opConstant:
		return f.Constant(to, x.number)
	case x.op == opReinterpret && x.args[0].kind == to && x.kind != Single:
		return x.args[0]
	}
	return f.reuse(&Value{op: opReinterpret, kind: to, args: []*Value{x}}, 0)
}

// Select returns x if c holds, and y if not, without a branch.
func (f *Func) Select(c Condition, x, y *Value) *Value {
	switch holds, known := c.Known(); {
	case x == y, known && holds:
		return x
	case known:
		return y
	case x.kind.isFloat():
		return f.Reinterpret(f.Select(c, f.Reinterpret(x, Int), f.Reinterpret(y, Int)), x.kind)
	}
	return f.reuse(&Value{op: opSelect, kind: x.kind, test: c.test, args: []*Value{c.x, c.y, x, y}}, 0)
}

// Bool returns 1 if c holds, and 0 if not.
func (f *Func) Bool(c Condition) *Value { return f.Select(c, f.Int(1), f.Int(0)) }

// Load reads a cell.
func (f *Func) Load(cell Cell, from Place) *Value {
	v := f.access(opLoad, cell, from)
	v.kind = cell.Kind()
	return f.reuse(v, *f.version(from))
}

// LoadAnew is Load of a cell that anything may have changed.
func (f *Func) LoadAnew(cell Cell, from Place) *Value {
	v := f.access(opLoad, cell, from)
	v.kind = cell.Kind()
	return f.append(v)
}

// Store writes a cell. It has no write barrier, so it must not put a pointer where the collector looks.
func (f *Func) Store(cell Cell, to Place, x *Value) {
	if cell == Float64 && x.op == opReinterpret {
		cell, x = Int64, x.args[0]
	}
	v := f.access(opStore, cell, to)
	v.args = append(v.args, x)
	v.effect = true
	*f.version(to) = f.newVersion()
	f.append(v)
}

// access puts a place in the form that both architectures take: a scale of 1, 2, 4 or 8, and a small offset.
func (f *Func) access(op Op, cell Cell, p Place) *Value {
	if p.Index != nil && p.Index.op == opConstant {
		p.Offset += int(p.Index.number) * p.Scale
		p.Index = nil
	}
	const maxOffset = 1 << 30
	if p.Offset > maxOffset || p.Offset < -maxOffset {
		p = Place{Base: f.AddressOf(p)}
	}
	switch {
	case p.Index == nil:
		p.Scale = 0
	case p.Scale != 1 && p.Scale != 2 && p.Scale != 4 && p.Scale != 8:
		p.Index = f.Binary(Mul, p.Index, f.Int(p.Scale))
		p.Scale = 1
	}
	return &Value{op: op, cell: cell, args: []*Value{p.Base, p.Index}, scale: p.Scale, number: int64(p.Offset)}
}

// AddressOf returns the address of a place that has a Base. No pointer arises on the way that is out of bounds.
func (f *Func) AddressOf(p Place) *Value {
	offset := f.Int(p.Offset)
	if p.Index != nil {
		offset = f.Binary(Add, f.Binary(Mul, p.Index, f.Int(p.Scale)), offset)
	}
	return f.Binary(Add, p.Base, offset)
}
