package vm

import (
	"go/token"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Some compiled libraries also come as source. A call that a traced value may reach runs that instead.

// An Understudy is a compiled function as cell code.
type Understudy struct {
	Function *Function
	Setup    *Setup
}

// A Setup is the initialisation of an understudy's package.
type Setup struct {
	Function *Function
	After    []*Setup

	mu   sync.Mutex
	done atomic.Bool
}

// A Member names a function, or a method of Type or of a pointer to it.
type Member struct {
	Type    string
	Pointer bool
	Name    string
}

// An UnderstudyFinder returns the understudy of a package's member, or nil if it has none.
type UnderstudyFinder interface {
	Understudy(pkgPath string, m Member) (*Understudy, error)
}

// understudiedPrefix starts the path of every package that may have understudies.
const understudiedPrefix = "gonum.org/v1/gonum/"

var linearAlgebra = regexp.MustCompile(`/gonum/(mat$|blas/|lapack/|floats$)`)

// memberName matches the names floats.Dot, (r3.Vec).Add and (*mat.Dense).At.
var memberName = regexp.MustCompile(`^(?:\w+|\((\*?)\w+\.(\w+)\))\.(\w+)$`)

// understudyFinder returns what looks for c's understudy when it is first needed, or nil if c can have none.
func (c *Compiled) understudyFinder() func() (*Understudy, error) {
	if !strings.HasPrefix(c.pkgPath, understudiedPrefix) || !c.fn.IsValid() {
		return nil
	}
	parts := memberName.FindStringSubmatch(c.name)
	if parts == nil {
		return nil
	}
	return sync.OnceValues(func() (*Understudy, error) {
		return c.machine.Understudies.Understudy(c.pkgPath, Member{Pointer: parts[1] != "", Type: parts[2], Name: parts[3]})
	})
}

// understudyFor returns the understudy that must take a call, or nil.
func (c *Compiled) understudyFor(t *Thread, args []reflect.Value) *Understudy {
	if c.understudy == nil || !trace.Live() {
		return nil
	}
	// An observer must see matrices being made and worked on, or its function could not be kept.
	isWatched := t.observer != nil &&
		(strings.HasPrefix(c.name, "mat.New") || t.inUnderstudies > 0 && linearAlgebra.MatchString(c.pkgPath))
	if !isWatched && !c.machine.mayMeetTracer(args) {
		return nil
	}
	understudy, err := c.understudy()
	if err != nil {
		panic(err)
	}
	return understudy
}

// privateUnderstudy returns the function behind an unexported method of a compiled type, which only an understudy can call, or nil.
func (m *Machine) privateUnderstudy(receiver reflect.Type, name string) *Function {
	member := Member{Name: name, Pointer: receiver.Kind() == reflect.Pointer}
	if member.Pointer {
		receiver = receiver.Elem()
	}
	member.Type = receiver.Name()
	if token.IsExported(name) || !strings.HasPrefix(receiver.PkgPath(), understudiedPrefix) {
		return nil
	}
	if understudy, _ := m.Understudies.Understudy(receiver.PkgPath(), member); understudy != nil { // the caller then tells that it is missing
		return understudy.Function
	}
	return nil
}

func (w *Understudy) call(t *Thread, signature reflect.Type, args []reflect.Value) []reflect.Value {
	outer := t.inside.Swap(library)
	t.inUnderstudies++
	defer func() { t.inUnderstudies-- }()
	w.Setup.run(t)
	results := (&closure{machine: t.machine, signature: signature, function: w.Function}).call(t, args)
	t.inside.Store(outer)
	return results
}

// run starts again if an interrupt ended it. What it does is no part of the call that happens to come first.
func (s *Setup) run(t *Thread) {
	if s.done.Load() {
		return
	}
	for _, earlier := range s.After {
		earlier.run(t)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done.Load() {
		return
	}
	observer := t.observer
	t.observer = nil
	defer func() { t.observer = observer }()
	(&closure{machine: t.machine, function: s.Function}).call(t, nil)
	s.done.Store(true)
}

// mayMeetTracer reports whether the arguments hold a traced value, or cell code, which may return one.
// It stops at the first, so that a matrix full of them is not read through for each of its elements.
func (m *Machine) mayMeetTracer(args []reflect.Value) bool {
	search := tracerSearch{machine: m}
	for _, arg := range slices.Backward(args) { // a receiver is the largest
		if search.finds(arg) {
			return true
		}
	}
	return false
}

type tracerSearch struct {
	machine *Machine
	seen    map[unsafe.Pointer]bool
}

var mayLeadToTracer = reaches(func(t reflect.Type) bool {
	return t.Kind() == reflect.Float64 || t.Kind() == reflect.Complex128 || t.Kind() == reflect.Func
})

func (s *tracerSearch) finds(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Float64:
		return trace.Is(v.Float())
	case reflect.Complex128:
		return trace.Is(real(v.Complex())) || trace.Is(imag(v.Complex()))
	case reflect.Func:
		return !v.IsNil()
	case reflect.Interface:
		return !v.IsNil() && (s.machine.interprets(v.Elem().Type()) || s.finds(v.Elem()))
	}
	// What other packages' types hold is for the border to find, which knows of their locks.
	owner := v.Type().PkgPath()
	if !mayLeadToTracer(v.Type()) || v.Kind() == reflect.Struct && !strings.HasPrefix(owner, understudiedPrefix) {
		return false
	}
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && s.isNew(v) && s.finds(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if s.finds(v.Field(i)) {
				return true
			}
		}
	case reflect.Slice, reflect.Array:
		return s.findsAmong(v)
	}
	return false
}

func (s *tracerSearch) findsAmong(v reflect.Value) bool {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Float64 {
		xs := unsafe.Slice((*float64)(v.UnsafePointer()), v.Len())
		if len(xs) > longSlice && !trace.Is(xs[0]) && !trace.MayHold(xs) {
			return false
		}
		return slices.ContainsFunc(xs, trace.Is)
	}
	for i := range v.Len() {
		if s.finds(v.Index(i)) {
			return true
		}
	}
	return false
}

func (s *tracerSearch) isNew(pointer reflect.Value) bool {
	if s.seen == nil {
		s.seen = map[unsafe.Pointer]bool{}
	}
	// A struct and its first field have one address, but only the struct can be part of a cycle.
	if pointer.Elem().Kind() != reflect.Struct {
		return true
	}
	isNew := !s.seen[pointer.UnsafePointer()]
	s.seen[pointer.UnsafePointer()] = true
	return isNew
}
