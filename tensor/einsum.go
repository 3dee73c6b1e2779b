package tensor

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Einsum sums products of tensors as NumPy's einsum does: "ij,jk->ik" is a
// matrix product, "ii->" a trace and "...i,...i->..." a dot product along the
// last axis. Without "->", the result has the letters that appear once, in
// alphabetical order. Tensors are contracted in pairs, in an order that keeps
// what lies between small.
func Einsum(spec string, ts ...Tensor) Tensor {
	e := einsum{spec: spec, lengths: map[label]int{}, holders: map[label][]*term{}}
	inputs, output, explicit := strings.Cut(strings.ReplaceAll(spec, " ", ""), "->")
	words := strings.Split(inputs, ",")
	e.require(len(words) == len(ts), "it names %d tensors, but there are %d", len(words), len(ts))
	for i, v := range together("Einsum", ts...) {
		e.addTerm(words[i], counted(v))
	}
	e.setOutput(output, explicit)
	for _, t := range e.terms {
		*t = e.squeezed(*t)
		e.hold(t)
	}
	for _, t := range e.terms {
		*t = t.without(func(l label) bool { return !e.needs(l, 1) })
	}
	for len(e.terms) > mostSearched {
		e.contract(e.lastPair())
	}
	for len(e.terms) > 1 {
		e.contract(e.bestPair())
	}
	return wrap(e.terms[0].value.Transpose(e.terms[0].axes(e.output)...))
}

// A label is a letter, or -k for the k-th axis from the end of an ellipsis.
type label rune

// A term is a tensor with a label for each axis.
type term struct {
	value  ir.Value
	labels []label
}

func (t term) has(l label) bool { return slices.Contains(t.labels, l) }

func (t term) axes(labels []label) []int {
	axes := make([]int, len(labels))
	for i, l := range labels {
		axes[i] = slices.Index(t.labels, l)
	}
	return axes
}

func those(labels []label, is func(label) bool) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return !is(l) })
}

type einsum struct {
	spec    string
	terms   []*term
	holders map[label][]*term // in the order of terms
	output  []label
	lengths map[label]int
	dots    int // the most axes that an ellipsis stands for
}

func (e *einsum) require(ok bool, format string, args ...any) {
	fault.Unless(ok, "Einsum %q: "+format, append([]any{e.spec}, args...)...)
}

// labelsOf reads a word whose ellipsis, if it has one, stands for some axes.
func (e *einsum) labelsOf(word string, dots int) (labels []label) {
	before, after, found := strings.Cut(word, "...")
	for _, letter := range before + after {
		e.require(unicode.IsLetter(letter), "%q is not a letter", letter)
		labels = append(labels, label(letter))
	}
	for k := 1; found && k <= dots; k++ {
		labels = slices.Insert(labels, len([]rune(before)), label(-k))
	}
	return labels
}

func (e *einsum) addTerm(word string, v ir.Value) {
	dots := v.Rank() - len(e.labelsOf(word, 0))
	t := term{v, e.labelsOf(word, dots)}
	e.require(len(t.labels) == v.Rank(), "%q does not name each axis of shape %v", word, v.Shape())
	for axis, l := range t.labels {
		n, name := v.Shape()[axis], string(l)
		if l < 0 {
			name = "an axis of ..."
		}
		known, seen := e.lengths[l]
		if first := slices.Index(t.labels, l); first < axis {
			known = v.Shape()[first]
			e.require(n == known, "%s has lengths %d and %d in shape %v", name, known, n, v.Shape())
			continue
		}
		e.require(!seen || known == n || known == 1 || n == 1, "%s has length %d, but %d in shape %v", name, known, n, v.Shape())
		if !seen || known == 1 {
			e.lengths[l] = n
		}
	}
	e.terms = append(e.terms, &t)
	e.dots = max(e.dots, dots)
}

func (e *einsum) setOutput(word string, explicit bool) {
	if !explicit {
		counts := map[label]int{}
		for _, letter := range e.spec {
			counts[label(letter)]++
		}
		letters := those([]label(e.spec), func(l label) bool { return unicode.IsLetter(rune(l)) && counts[l] == 1 })
		slices.Sort(letters)
		word = "..." + string(letters)
	}
	e.require(e.dots == 0 || strings.Contains(word, "..."), "the result has no ... for the axes that it stands for")
	e.output = e.labelsOf(word, e.dots)
	for i, l := range e.output {
		_, known := e.lengths[l]
		e.require(known, "%c of the result is in no tensor", l)
		e.require(slices.Index(e.output, l) == i, "the result has %c twice", l)
	}
}

// squeezed takes the diagonals of repeated labels, and drops the axes that broadcast.
func (e *einsum) squeezed(t term) term {
	for axis := 0; axis < len(t.labels); axis++ {
		l := t.labels[axis]
		if first := slices.Index(t.labels, l); first < axis {
			rest := slices.Concat(t.labels[:first], t.labels[first+1:axis], t.labels[axis+1:])
			return e.squeezed(term{diagonal(t.value, []int{first, axis}), append(rest, l)})
		}
	}
	return t.without(func(l label) bool { return t.value.Shape()[slices.Index(t.labels, l)] != e.lengths[l] })
}

// without sums over some labels.
func (t term) without(gone func(label) bool) term {
	return term{t.value.Sum(t.axes(those(t.labels, gone))...), slices.DeleteFunc(slices.Clone(t.labels), gone)}
}

func (e *einsum) hold(t *term) {
	for _, l := range t.labels {
		e.holders[l] = append(e.holders[l], t)
	}
}

// needs reports whether the result has a label, or a term besides some that are known to.
func (e *einsum) needs(l label, known int) bool {
	return len(e.holders[l]) > known || slices.Contains(e.output, l)
}

func (e *einsum) size(labels []label) float64 {
	size := 1.0
	for _, l := range labels {
		size *= float64(e.lengths[l])
	}
	return size
}

// mostSearched is how many terms may be left for every pair of them to be compared.
// Until then the last one takes in its neighbours, which keeps the planning linear.
const mostSearched = 32

// cost prefers terms that share a label, then the pair that frees the most memory, then the least work.
func (e *einsum) cost(a, b *term) []float64 {
	all := slices.Concat(a.labels, those(b.labels, func(l label) bool { return !a.has(l) }))
	kept := those(all, func(l label) bool { return !a.has(l) || !b.has(l) || e.needs(l, 2) })
	shared := min(len(a.labels)+len(b.labels)-len(all), 1)
	return []float64{-float64(shared), e.size(kept) - e.size(a.labels) - e.size(b.labels), e.size(all)}
}

func (e *einsum) cheapest(pairs [][2]*term) (a, b *term) {
	var least []float64
	var best [2]*term
	for _, pair := range pairs {
		cost := e.cost(pair[0], pair[1])
		if least == nil || slices.CompareFunc(cost, least, cmp.Compare) < 0 {
			least = cost
			best = pair
		}
	}
	return best[0], best[1]
}

func (e *einsum) bestPair() (a, b *term) {
	var pairs [][2]*term
	for j, second := range e.terms {
		for _, first := range e.terms[:j] {
			pairs = append(pairs, [2]*term{first, second})
		}
	}
	return e.cheapest(pairs)
}

// lastPair returns the last term, after the best of those that share a label with it.
func (e *einsum) lastPair() (a, b *term) {
	last := e.terms[len(e.terms)-1]
	pairs := [][2]*term{{e.terms[len(e.terms)-2], last}}
	for _, l := range last.labels {
		holders := e.holders[l]
		for _, t := range holders[max(0, len(holders)-mostSearched) : len(holders)-1] {
			pairs = append(pairs, [2]*term{t, last})
		}
	}
	return e.cheapest(pairs)
}

// contract replaces two terms by their product, which comes last.
func (e *einsum) contract(a, b *term) {
	batch := those(a.labels, func(l label) bool { return b.has(l) && e.needs(l, 2) })
	summed := those(a.labels, func(l label) bool { return b.has(l) && !e.needs(l, 2) })
	product := &term{
		contract(a.value, b.value, Contraction{a.axes(summed), b.axes(summed), a.axes(batch), b.axes(batch)}),
		slices.Concat(batch, slices.DeleteFunc(slices.Clone(a.labels), b.has), slices.DeleteFunc(slices.Clone(b.labels), a.has)),
	}
	for _, t := range []*term{a, b} {
		e.terms = removed(e.terms, t)
		for _, l := range t.labels {
			e.holders[l] = removed(e.holders[l], t)
		}
	}
	e.terms = append(e.terms, product)
	e.hold(product)
}

// removed looks from the end, where the terms of lastPair are.
func removed(terms []*term, t *term) []*term {
	i := len(terms) - 1
	for terms[i] != t {
		i--
	}
	return slices.Delete(terms, i, i+1)
}
