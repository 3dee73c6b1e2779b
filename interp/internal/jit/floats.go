package jit

import (
	"go/token"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
)

// This file is float64s that may be traced.

// A source is a place in the code at which a float64 comes in from memory or from a call.
// The recording form first watches each, and is compiled again to expect what it has seen.
type source struct {
	// Machine code sets these.
	sawPlain, sawTracer bool
}

func (s *source) onlyPlain() bool { return s.sawPlain && !s.sawTracer }
func (s *source) known() bool     { return s.sawPlain || s.sawTracer }

type sourceKey struct {
	path *path
	step *code.Step
	leaf int
}

var anySource source

// raw returns a float64 that may be a tracer. It is the given leaf of what the present step takes in.
func (b *builder) raw(bits *mir.Value, leaf int) *value {
	if b.log == nil {
		return &value{bits: bits, source: &anySource}
	}
	key := sourceKey{b.path, b.at.step(), leaf}
	if b.lessons.sources[key] == nil {
		b.lessons.sources[key] = &source{}
	}
	return &value{bits: bits, source: b.lessons.sources[key]}
}

func (v *value) isPending() bool { return v != nil && v.term != nil && v.term.Pending() }

func (v *value) isSure() bool { return v != nil && v.term != nil && v.term.Sure }

// consume returns a value as a plain number or a term.
func (b *builder) consume(v *value) *value {
	switch known := b.resolved[v.bits]; {
	case v.source == nil:
		return v
	case b.log == nil:
		b.ExitIfTagged(v.bits, trace.TagShift, trace.Tag, b.givingUp(metTracer))
		return plain(v.bits)
	case known != nil && b.Available(known.bits):
		return known
	case v.source.onlyPlain():
		b.ExitIfTagged(v.bits, trace.TagShift, trace.Tag, b.mistaking(&v.source.sawTracer))
		return plain(v.bits)
	}
	s := v.source
	admit := func() {
		b.giveUpUnless(b.NonZero(b.CallApart((*context).admit, mir.Int, b.Context(), v.bits)), metTracer)
	}
	var unless func(mir.Condition)
	if s.sawTracer && !s.sawPlain {
		unless = func(isPlain mir.Condition) { b.Exit(isPlain, b.mistaking(&s.sawPlain)) }
	}
	t := b.log.Resolve(v.bits, admit, unless)
	if !s.known() {
		b.unit.unknown = append(b.unit.unknown, s)
		saw := mir.Place{Base: b.Pointer(unsafe.Pointer(s)), Index: b.Bool(b.log.Traced(t)), Scale: 1, Apart: true}
		b.Store(mir.Uint8, saw, b.Int(1))
	}
	b.resolved[v.bits] = termValue(t)
	return b.resolved[v.bits]
}

// mistaking returns the way out for a source that gives what it never has, and is to note that it saw it.
func (b *builder) mistaking(saw *bool) func() *mir.Block {
	giveUp := b.givingUp(mistook)
	return func() *mir.Block {
		block, onward := b.ColdBlock(), giveUp()
		b.tails = append(b.tails, func() {
			b.StartAlone(block)
			b.Store(mir.Uint8, mir.Place{Base: b.Pointer(unsafe.Pointer(saw))}, b.Int(1))
			b.Jump(onward)
		})
		return block
	}
}

// number returns a float that must not be traced.
func (b *builder) number(v *value) *mir.Value {
	if v = b.consume(v); v.term != nil {
		b.Exit(b.log.Traced(v.term), b.givingUp(gaveUp))
	}
	return v.bits
}

// maxTermsOfStep is the most operations that one step adds: those of a complex product.
const maxTermsOfStep = 6

// traced returns the result of an operation on consumed values, given its number.
func (b *builder) traced(op ir.Op, number *mir.Value, operands ...*value) *value {
	if !blocklog.Differentiates(op) || !slices.ContainsFunc(operands, func(v *value) bool { return v.term != nil }) {
		return plain(number)
	}
	terms := make([]*blocklog.Term, len(operands))
	for i, v := range operands {
		if terms[i] = v.term; v.term == nil {
			terms[i] = &blocklog.Term{Number: v.bits}
		}
	}
	b.pending++
	t := blocklog.Applied(b.site(), op, number, terms...)
	b.log.NoteKink(t)
	return termValue(t)
}

// logPending logs the pending terms of the live cells, and of some more values, which it changes.
func (b *builder) logPending(more ...*value) {
	if b.pending == 0 {
		return
	}
	b.pending = 0
	b.dropDead(b.live(b.at))
	var terms []*blocklog.Term
	for _, v := range slices.Concat(b.contents, more) {
		if v.isPending() && !slices.Contains(terms, v.term) {
			terms = append(terms, v.term)
		}
	}
	if len(terms) == 0 {
		return
	}
	logged := b.log.Append(terms)
	for _, values := range [][]*value{b.contents, more} {
		for i, v := range values {
			if v.isPending() {
				values[i] = termValue(logged[slices.Index(terms, v.term)])
			}
		}
	}
}

// afterUnusual follows an entry that Go has appended, as it does at least once for each chunk of the log.
func (b *builder) afterUnusual() {
	b.CallApart((*context).afterUnusual, mir.Void, b.Context())
	if b.snapshot != nil {
		b.giveUpIfDisturbed()
	}
}

// asStored returns values as they lie in a frame, where nothing need be noted.
func (b *builder) asStored(values []*value) []*mir.Value {
	values = slices.Clone(values)
	if slices.ContainsFunc(values, (*value).isPending) {
		b.logPending(values...)
	}
	words := make([]*mir.Value, len(values))
	for i, v := range values {
		if words[i] = v.bits; v.term != nil {
			words[i] = b.log.Bits(v.term)
		}
	}
	return words
}

// compareFloats also tells the tracer of a tie, and of the first few comparisons at a site. It may warn of either.
func (b *builder) compareFloats(op token.Token, x, y *value) mir.Condition {
	x, y = b.consume(x), b.consume(y)
	if x.term != nil || y.term != nil {
		site := b.site()
		tells := b.Binary(mir.Or, b.Bool(mir.Is(x.bits, mir.Equal, y.bits)), b.Bool(b.log.Shows(site)))
		b.tellIf(b.NonZero(tells), []*value{x, y}, func(both []*mir.Value) {
			b.CallApart((*context).compared, mir.Void, b.Context(), b.Int(int(site)), b.Int(int(op)), both[0], both[1])
		})
	}
	return relation(op, x.bits, y.bits, mir.Less, mir.AtMost)
}

// tellIf gives some values to Go as tracers, if c holds. On the usual path they stay pending.
func (b *builder) tellIf(c mir.Condition, values []*value, tell func(tracers []*mir.Value)) {
	b.Seldom(c, func() {
		usual := b.state
		b.state = usual.clone()
		clear(b.contents)
		tell(b.asStored(values))
		b.state = usual
	})
}
