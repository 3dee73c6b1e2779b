package jit

import (
	"go/token"
	"math"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file is the compiled functions that machine code calls by itself.
// None of them can panic, call cell code or keep a pointer.

type intrinsic func(b *builder, i *code.Call)

func (b *builder) callCompiled(i *code.Call, c *vm.Compiled) {
	if compile := intrinsicOf(c); compile != nil {
		compile(b, i)
		return
	}
	if compile := gonumCall(c); compile != nil {
		compile(b, i, b.getAll(i.Args))
		return
	}
	_, name, _ := c.Direct()
	b.handOver("a call of " + name)
}

func intrinsicOf(c *vm.Compiled) intrinsic {
	pkgPath, fullName, fn := c.Direct()
	name := fullName[strings.LastIndexByte(fullName, '.')+1:]
	switch pkgPath {
	case "math":
		return mathIntrinsic(name, fn)
	case "math/cmplx":
		return complexIntrinsic(name, fn)
	case "math/bits":
		return bitsIntrinsic(name, fn)
	case "math/rand", "math/rand/v2":
		return randomIntrinsic(fullName, fn)
	}
	return nil
}

// isDirect reports whether a function takes only numbers from some parameter on, and gives one.
func isDirect(t reflect.Type, from int) bool {
	isNumber := func(t reflect.Type) bool { return t.Kind() <= reflect.Float64 }
	return t.NumOut() == 1 && isNumber(t.Out(0)) && !slices.ContainsFunc(slices.Collect(t.Ins())[from:], func(t reflect.Type) bool {
		return !isNumber(t)
	})
}

// normal returns the result of a Go function as a variable holds it.
func (b *builder) normal(result *mir.Value, v vm.Var) *mir.Value {
	if result.Kind() == mir.Int {
		return b.Extend(result, flow.CellOfKind[v.Shape.Kind()])
	}
	return result
}

func kindOf(v vm.Var) mir.Kind { return flow.CellOfKind[v.Shape.Kind()].Kind() }

var machineMath = map[string]mir.Op{
	"Abs": mir.Abs, "Sqrt": mir.Sqrt, "Floor": mir.Floor, "Ceil": mir.Ceil, "Trunc": mir.Trunc,
	"RoundToEven": mir.RoundToEven,
}

func mathIntrinsic(name string, fn reflect.Value) intrinsic {
	if special := specialMath[name]; special != nil {
		return special
	}
	if !isDirect(fn.Type(), 0) {
		return nil
	}
	op, hasRule := ir.MathOp(name)
	return func(b *builder, i *code.Call) {
		operands := b.getAll(i.Args)
		var numbers []*mir.Value
		for k, v := range operands {
			operands[k] = b.consume(v)
			numbers = append(numbers, operands[k].bits)
		}
		isTraced := slices.ContainsFunc(operands, func(v *value) bool { return v.term != nil })
		onlyTests := fn.Type().Out(0).Kind() == reflect.Bool
		if isTraced && !onlyTests && (!hasRule || !blocklog.Takes(op)) {
			b.handOver("a call of math." + name)
			return
		}
		var number *mir.Value
		if machineOp, ok := machineMath[name]; ok {
			number = b.Unary(machineOp, numbers[0])
		} else {
			number = b.normal(b.CallPure(fn.Interface(), kindOf(i.Results[0]), numbers...), i.Results[0])
		}
		if !isTraced || onlyTests {
			b.setWords(i.Results[0], number)
			return
		}
		for k, v := range operands {
			if v.bits.Kind() == mir.Int {
				operands[k] = plain(b.Convert(v.bits, mir.Float))
			}
		}
		b.set(i.Results[0], b.traced(op, number, operands...))
	}
}

var specialMath map[string]intrinsic

func init() { // a literal would refer to itself
	argument := func(b *builder, i *code.Call) *value { return b.consume(b.get(i.Args[0])[0]) }
	specialMath = map[string]intrinsic{
		"IsNaN": func(b *builder, i *code.Call) {
			x := argument(b, i).bits
			b.setWords(i.Results[0], b.Bool(mir.Is(x, mir.Unordered, x)))
		},
		"Signbit": func(b *builder, i *code.Call) {
			x := argument(b, i)
			if site := b.site(); x.term != nil { // a bisection may be written with it
				b.tellIf(b.log.Shows(site), []*value{x}, func(tracer []*mir.Value) {
					b.CallApart((*context).tookSign, mir.Void, b.Context(), b.Int(int(site)), tracer[0])
				})
			}
			b.setWords(i.Results[0], b.Bool(mir.Is(b.Reinterpret(x.bits, mir.Int), mir.Less, b.Int(0))))
		},
		"Inf": func(b *builder, i *code.Call) {
			negative := mir.Is(b.word(i.Args[0]), mir.Less, b.Int(0))
			b.setWords(i.Results[0], b.Select(negative, b.Float(math.Inf(-1)), b.Float(math.Inf(1))))
		},
		"Float64bits": func(b *builder, i *code.Call) {
			b.setWords(i.Results[0], b.Reinterpret(b.number(argument(b, i)), mir.Int))
		},
		"Float64frombits": func(b *builder, i *code.Call) {
			b.set(i.Results[0], b.raw(b.Reinterpret(b.word(i.Args[0]), mir.Float), 0))
		},
		"Sincos": func(b *builder, i *code.Call) {
			x := argument(b, i)
			sin := b.Call((*context).sincos, mir.Float, b.Context(), x.bits)
			cos := b.Load(mir.Float64, b.inWords(0))
			b.setAllAtOnce(i.Results, []*value{b.traced(ir.OpSin, sin, x), b.traced(ir.OpCos, cos, x)})
		},
		"FMA": func(b *builder, i *code.Call) {
			operands := b.getAll(i.Args)
			x, y, z := b.consume(operands[0]), b.consume(operands[1]), b.consume(operands[2])
			fused := b.CallPure(math.FMA, mir.Float, x.bits, y.bits, z.bits)
			b.set(i.Results[0], b.traced(ir.OpAdd, fused, b.float(token.MUL, x, y), z))
		},
		"Lgamma": func(b *builder, i *code.Call) {
			x := argument(b, i)
			lgamma := b.Call((*context).lgamma, mir.Float, b.Context(), x.bits)
			b.setAllAtOnce(i.Results, []*value{b.traced(ir.OpLgamma, lgamma, x), plain(b.Load(mir.Int64, b.inWords(0)))})
		},
	}
}

// These leave their second result in the first word.

func (c *context) sincos(x float64) float64 {
	sin, cos := math.Sincos(x)
	c.words[0] = math.Float64bits(cos)
	return sin
}

func (c *context) lgamma(x float64) float64 {
	lgamma, sign := math.Lgamma(x)
	c.words[0] = uint64(sign)
	return lgamma
}

func bitsIntrinsic(name string, fn reflect.Value) intrinsic {
	if name == "Mul64" {
		return func(b *builder, i *code.Call) {
			x, y := b.word(i.Args[0]), b.word(i.Args[1])
			b.setAll(i.Results, []*value{plain(b.Binary(mir.MulHighUnsigned, x, y)), plain(b.Binary(mir.Mul, x, y))})
		}
	}
	if !isDirect(fn.Type(), 0) || strings.HasPrefix(name, "Rem") {
		return nil
	}
	return func(b *builder, i *code.Call) {
		result := b.CallPure(fn.Interface(), mir.Int, b.asStored(b.getAll(i.Args))...)
		b.setWords(i.Results[0], b.normal(result, i.Results[0]))
	}
}

// ownSources are the first words of the generators whose source is the library's own, and no type of a cell.
var ownSources = []unsafe.Pointer{
	*(*unsafe.Pointer)(unsafe.Pointer(rand.New(&rand.PCG{}))),
	*(*unsafe.Pointer)(unsafe.Pointer(rand.New(&rand.ChaCha8{}))),
	tabOf(oldrand.NewSource(0)),
}

func tabOf(s oldrand.Source) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&s)) }

func randomIntrinsic(fullName string, fn reflect.Value) intrinsic {
	isMethod := strings.HasPrefix(fullName, "(*rand.Rand).")
	receivers := 0
	if isMethod {
		receivers = 1
	}
	if !isMethod && !strings.HasPrefix(fullName, "rand.") || !isDirect(fn.Type(), receivers) {
		return nil
	}
	return func(b *builder, i *code.Call) {
		arguments := b.asStored(b.getAll(i.Args))
		for _, bound := range arguments[receivers:] {
			b.giveUpIf(mir.Is(bound, mir.AtMost, b.Int(0)))
		}
		draw := func() {
			b.snapshot = nil
			b.setWords(i.Results[0], b.normal(b.Call(fn.Interface(), kindOf(i.Results[0]), arguments...), i.Results[0]))
		}
		if !isMethod {
			draw()
			return
		}
		b.withFallback("a call of "+fullName, func(f *fork) {
			f.unless(b.NonZero(arguments[0]).Not())
			source := mir.Place{Base: arguments[0]}
			isOwn := b.Int(0)
			for _, tab := range ownSources {
				isOwn = b.Binary(mir.Or, isOwn, b.Bool(mir.Is(b.Load(mir.Address, source), mir.Equal, b.Pointer(tab))))
			}
			f.unless(b.NonZero(isOwn).Not())
			f.unless(b.NonZero(b.Load(mir.Address, source.Plus(8))).Not())
			draw()
		})
	}
}
