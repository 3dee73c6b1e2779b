// Package formula writes programs and numbers as simplified LaTeX.
//
// It simplifies as algebra does, so a formula can be defined where its program
// is not: x/x is 1.
package formula

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type kind uint8

// Factors are written in this order of kinds.
const (
	constant kind = iota // such as π
	symbol
	sum
	product
	call
)

// An expr is immutable, and equal ones are the same pointer.
//
// A sum's parts are terms with their coefficients, so a number is a sum with one
// term, the empty product. A product's parts are bases with their exponents. A
// call's parts are its arguments.
type expr struct {
	kind  kind
	form  form // of a constant, symbol or call
	parts []part
	shape []int
	// size is about how much ink it takes.
	id, size int
}

type part struct {
	*expr
	weight float64
}

// A form is how a symbol or call is written.
type form struct {
	text  string
	style ir.Style
}

const (
	function = ir.Function
	template = ir.Template
	power    = ir.Power
	postfix  = ir.Postfix
	infix    = ir.Infix
	relation = ir.Relation
)

// An algebra makes exprs.
type algebra struct {
	known     map[string]*expr
	one, zero *expr
	tidied    map[*expr]*expr
}

func newAlgebra() *algebra {
	a := &algebra{known: map[string]*expr{}, tidied: map[*expr]*expr{}}
	a.one, a.zero = a.intern(expr{kind: product}), a.intern(expr{kind: sum})
	return a
}

const hugeSize = 1 << 30

func (a *algebra) intern(e expr) *expr {
	key := fmt.Append(nil, e.kind, e.form, e.shape)
	for _, p := range e.parts {
		key = binary.LittleEndian.AppendUint64(binary.AppendUvarint(key, uint64(p.id)), math.Float64bits(p.weight))
	}
	if known := a.known[string(key)]; known != nil {
		return known
	}
	e.id, e.size = len(a.known), 2
	if e.kind == sum || e.kind == product {
		e.size = 0
	}
	for _, p := range e.parts {
		e.size += max(p.size, 1)
		if math.Abs(p.weight) != 1 || e.kind == sum {
			e.size++
		}
		if e.kind == sum || e.kind == product {
			e.shape, _ = array.BroadcastShape(e.shape, p.shape)
		}
		if e.size > hugeSize || math.IsInf(p.weight, 0) {
			e.size = hugeSize
		}
	}
	a.known[string(key)] = &e
	return &e
}

func (a *algebra) symbol(text string, shape ...int) *expr {
	return a.intern(expr{kind: symbol, form: form{text: text}, shape: shape})
}

// call makes a call whose result has a shape.
func (a *algebra) call(f form, shape []int, args ...*expr) *expr {
	e := expr{kind: call, form: f, shape: shape}
	for _, arg := range args {
		e.parts = append(e.parts, part{arg, 1})
	}
	return a.intern(e)
}

// apply makes an elementwise call.
func (a *algebra) apply(f form, args ...*expr) *expr {
	var shape []int
	for _, arg := range args {
		shape, _ = array.BroadcastShape(shape, arg.shape)
	}
	return a.call(f, shape, args...)
}

func (a *algebra) number(x float64) *expr { return a.sum(part{a.one, x}) }

func (a *algebra) terms(e *expr) []part {
	if e.kind == sum {
		return e.parts
	}
	return []part{{e, 1}}
}

func (a *algebra) asNumber(e *expr) (float64, bool) {
	if terms := a.terms(e); len(terms) == 1 && terms[0].expr == a.one {
		return terms[0].weight, true
	}
	return 0, e == a.zero
}

// collect adds the weights of equal parts, and drops those that cancel to the last place.
func collect(parts []part) (collected []part) {
	slices.SortStableFunc(parts, func(p, q part) int { return cmp.Or(cmp.Compare(p.kind, q.kind), p.id-q.id) })
	for _, p := range parts {
		if n := len(collected) - 1; n < 0 || collected[n].expr != p.expr {
			collected = append(collected, p)
		} else if collected[n].weight += p.weight; math.Abs(collected[n].weight) < 5e-16*math.Abs(p.weight) {
			collected[n].weight = 0
		}
	}
	return slices.DeleteFunc(collected, func(p part) bool { return p.weight == 0 })
}

func (a *algebra) sum(parts ...part) *expr {
	var terms []part
	for _, p := range parts {
		for _, t := range a.terms(p.expr) {
			terms = append(terms, part{t.expr, t.weight * p.weight})
		}
	}
	if terms = collect(terms); len(terms) == 1 && terms[0].weight == 1 {
		return terms[0].expr
	}
	return a.intern(expr{kind: sum, parts: terms})
}

func (a *algebra) add(x, y *expr) *expr           { return a.sum(part{x, 1}, part{y, 1}) }
func (a *algebra) sub(x, y *expr) *expr           { return a.sum(part{x, 1}, part{y, -1}) }
func (a *algebra) mul(x, y *expr) *expr           { return a.product(part{x, 1}, part{y, 1}) }
func (a *algebra) power(x *expr, p float64) *expr { return a.product(part{x, p}) }

func whole(x float64) bool { return x == math.Trunc(x) }

func factors(e *expr) []part {
	if e.kind == product {
		return e.parts
	}
	return []part{{e, 1}}
}

// product takes a base apart only under a whole exponent, since √(x²) is not x.
func (a *algebra) product(parts ...part) *expr {
	coefficient, parts := 1.0, slices.Clone(parts)
	for changed := true; changed; {
		changed = false
		var bases []part
		for _, p := range collect(parts) {
			content, rest := a.content(p.expr)
			scale := math.Pow(content, p.weight)
			switch {
			case p.expr == a.zero && p.weight > 0:
				return a.zero
			case p.expr == a.one:
			case !whole(p.weight) || scale == 0 || math.IsInf(scale, 0) || p.expr == rest && rest.kind != product:
				bases = append(bases, p)
			default:
				changed, coefficient = true, coefficient*scale
				for _, f := range factors(rest) {
					bases = append(bases, part{f.expr, f.weight * p.weight})
				}
			}
		}
		parts = bases
	}
	if len(parts) == 1 && parts[0].weight == 1 {
		return a.sum(part{parts[0].expr, coefficient})
	}
	return a.sum(part{a.intern(expr{kind: product, parts: parts}), coefficient})
}

// content takes a number out of a sum: the coefficient of a lone term, or else a
// common divisor, which is negative if every term is.
func (a *algebra) content(e *expr) (content float64, rest *expr) {
	if e.kind != sum || e == a.zero {
		return 1, e
	}
	if len(e.parts) == 1 {
		return e.parts[0].weight, e.parts[0].expr
	}
	content = math.Abs(e.parts[0].weight)
	for _, t := range e.parts {
		for next := math.Abs(t.weight); next != 0 && next != content; content, next = next, math.Mod(content, next) {
			if !whole(4*content) || !whole(4*next) || max(content, next) > 1e15 {
				content = 1
				break
			}
		}
	}
	if slices.ContainsFunc(e.parts, func(t part) bool { return !whole(t.weight / content) }) {
		content = 1
	}
	if !slices.ContainsFunc(e.parts, func(t part) bool { return t.weight > 0 }) {
		content = -content
	}
	terms := slices.Clone(e.parts)
	for i := range terms {
		terms[i].weight /= content
	}
	return content, a.sum(terms...)
}
