package jit

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file calls gonum's small functions, which take less time than the vm's way of calling them.
// The plain form of a loop runs the compiled function, and the recording form its source.

// These packages' functions of numbers check their arguments before they write, so a call that panics can be repeated.
var smallPackages = regexp.MustCompile(`^gonum\.org/v1/gonum/(floats|floats/scalar|mathext|num/quat|spatial/r[23]|stat|stat/distuv)$`)

// A libraryCall compiles a call, given the leaves of its arguments with a receiver first.
type libraryCall func(b *builder, i *code.Call, arguments []*value)

// gonumCall returns nil for a function that is left to the vm.
func gonumCall(c *vm.Compiled) libraryCall {
	pkgPath, name, fn := c.Direct()
	switch {
	case pkgPath == "gonum.org/v1/gonum/mat":
		return accessors[name]
	case name == "traced.Fixed" && strings.HasSuffix(pkgPath, "/interp/internal/traced"):
		return fixed
	case !smallPackages.MatchString(pkgPath) || !isOfNumbers(name, fn.Type()):
		return nil
	}
	return func(b *builder, i *code.Call, arguments []*value) {
		what := "a call of " + name
		if b.log == nil && fitsRegisters(arguments, i.Results) {
			b.callInRegisters(what, c, arguments, i.Results)
		} else if source := b.understudy(c); source != nil {
			b.callFunction(i, source, arguments)
		} else {
			b.handOver(what)
		}
	}
}

// fixed stops a derivative. A log never runs on other numbers, so the result is a plain number.
func fixed(b *builder, i *code.Call, arguments []*value) {
	b.setWords(i.Results[0], b.consume(arguments[0]).bits)
}

// understudy returns the source of c, if this is the recording form and a derivative has run that source before.
func (b *builder) understudy(c *vm.Compiled) *function {
	if f := c.Source(); f != nil && b.log != nil {
		return b.callable(f)
	}
	return nil
}

// isOfNumbers reports whether a function can neither call cell code nor return new memory.
func isOfNumbers(name string, signature reflect.Type) bool {
	returnsItsFirst := strings.HasPrefix(name, "floats.") && strings.HasSuffix(name, "To")
	for result := range signature.Outs() {
		if !holdsNumbers(result) || result.Kind() == reflect.Slice && !returnsItsFirst {
			return false
		}
	}
	for parameter := range signature.Ins() {
		if !holdsNumbers(parameter) {
			return false
		}
	}
	return !strings.HasSuffix(name, ".Rand")
}

func holdsNumbers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float64, reflect.Int, reflect.Bool:
		return true
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Float64
	case reflect.Struct:
		for field := range t.Fields() {
			// Only Rand uses a distribution's source.
			if field.Name != "Src" && (field.Type.Kind() == reflect.Slice || !holdsNumbers(field.Type)) {
				return false
			}
		}
		return true
	}
	return false
}

func fitsRegisters(arguments []*value, results []vm.Var) bool {
	var words, floats, resultWords, resultFloats int
	for _, v := range arguments {
		if v.bits.Kind() == mir.Float {
			floats++
		} else {
			words++
		}
	}
	for _, l := range leavesOfAll(results) {
		if l.Type == mir.Float64 {
			resultFloats++
		} else {
			resultWords++
		}
	}
	return words <= mir.ArgumentWords && floats <= mir.ArgumentFloats &&
		resultWords <= mir.ResultWords && resultFloats <= mir.ResultFloats
}

// registerPlaces returns what gives the place of each next word or float, among the registers in the context's words.
func (b *builder) registerPlaces() func(kind mir.Kind) mir.Place {
	word, float := -1, mir.ArgumentWords-1
	return func(kind mir.Kind) mir.Place {
		if kind == mir.Float {
			float++
			return b.inWords(float)
		}
		word++
		return b.inWords(word)
	}
}

func (b *builder) callInRegisters(what string, c *vm.Compiled, arguments []*value, results []vm.Var) {
	var words []*mir.Value
	for _, v := range arguments {
		words = append(words, b.consume(v).bits)
	}
	b.withFallback(what, func(f *fork) {
		next := b.registerPlaces()
		for _, word := range words {
			b.Store(wordCell[word.Kind()], next(word.Kind()), word)
		}
		done := b.Call((*context).tryCall, mir.Int, b.Context(), b.Pointer(unsafe.Pointer(c)))
		b.Keep(slices.DeleteFunc(words, func(word *mir.Value) bool { return !isPointer(word) })...)
		next = b.registerPlaces()
		var values []*value
		for _, l := range leavesOfAll(results) {
			values = append(values, plain(b.Load(l.Type, next(l.Type.Kind()))))
		}
		f.unless(b.NonZero(done).Not())
		b.snapshot = nil
		b.setAll(results, values)
	})
}

// tryCall calls a function on the registers in the words. It returns 0 if the vm must do that instead.
func (c *context) tryCall(function *vm.Compiled) int {
	if function.Try(c.thread, (*mir.Registers)(unsafe.Pointer(&c.words)).Call) {
		return 1
	}
	return 0
}
