package generic_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unique"

	ouratomic "github.com/nabla-go/nabla/interp/internal/bundle/generic/atomic"
	ourerrors "github.com/nabla-go/nabla/interp/internal/bundle/generic/errors"
	ouriter "github.com/nabla-go/nabla/interp/internal/bundle/generic/iter"
	ourrand "github.com/nabla-go/nabla/interp/internal/bundle/generic/rand"
	ourreflect "github.com/nabla-go/nabla/interp/internal/bundle/generic/reflect"
	oursql "github.com/nabla-go/nabla/interp/internal/bundle/generic/sql"
	oursync "github.com/nabla-go/nabla/interp/internal/bundle/generic/sync"
	ourunique "github.com/nabla-go/nabla/interp/internal/bundle/generic/unique"
)

// A script uses the standard functions or ours, and notes what happens.
type script func(std bool, note func(func() any))

func agree(t *testing.T, run script) {
	t.Helper()
	var notes [2][]string
	for side := range notes {
		var done sync.WaitGroup
		done.Go(func() { run(side == 0, func(f func() any) { notes[side] = append(notes[side], outcome(f)) }) })
		done.Wait()
	}
	if len(notes[0]) == 0 || !slices.Equal(notes[0], notes[1]) {
		t.Errorf("want %q\n got %q", notes[0], notes[1])
	}
}

func TestPull(t *testing.T) {
	for _, ending := range []func(){func() {}, func() { panic("boom") }, runtime.Goexit} {
		for stopAt := range 5 {
			agree(t, func(std bool, note func(func() any)) {
				next, stop := pick(std, iter.Pull[int], ouriter.Pull)(func(yield func(int) bool) {
					note(func() any { return both(yield(1), yield(2)) })
					ending()
				})
				for step := range 5 {
					if step == stopAt {
						note(func() any { stop(); stop(); return "stopped" })
					}
					note(func() any { return both(next()) })
				}
			})
		}
	}
	agree(t, func(std bool, note func(func() any)) {
		var next func() (int, string, bool)
		next, _ = pick(std, iter.Pull2[int, string], ouriter.Pull2)(func(yield func(int, string) bool) {
			yield(1, "a")
			next()
		})
		for range 3 {
			note(func() any { return fmt.Sprint(next()) })
		}
	})
}

type disguised struct{ error }

func (disguised) As(target any) bool {
	p, ok := target.(**fs.PathError)
	if ok {
		*p = &fs.PathError{Op: "as", Err: fs.ErrClosed}
	}
	return ok
}

func TestAsType(t *testing.T) {
	found := &fs.PathError{Op: "open", Err: fs.ErrExist}
	agree(t, func(std bool, note func(func() any)) {
		for _, err := range []error{
			nil, found, fs.ErrExist, fmt.Errorf("%w", found), disguised{fs.ErrExist},
			errors.Join(fs.ErrClosed, fmt.Errorf("%w %w", disguised{found}, found)),
		} {
			note(func() any { return fmt.Sprint(pick(std, errors.AsType[*fs.PathError], ourerrors.AsType)(err)) })
		}
	})
}

func TestReflect(t *testing.T) {
	agree(t, func(std bool, note func(func() any)) {
		note(func() any { return pick(std, reflect.TypeFor[error], ourreflect.TypeFor[error])().String() })
		fields := reflect.ValueOf(struct {
			Nil, Second any
			hidden      int
		}{nil, time.Second, 1})
		for _, v := range []reflect.Value{{}, reflect.ValueOf(3), fields.Field(0), fields.Field(1), fields.Field(2)} {
			note(func() any { return both(pick(std, reflect.TypeAssert[int], ourreflect.TypeAssert)(v)) })
			note(func() any { return both(pick(std, reflect.TypeAssert[any], ourreflect.TypeAssert)(v)) })
			note(func() any { return both(pick(std, reflect.TypeAssert[fmt.Stringer], ourreflect.TypeAssert)(v)) })
		}
	})
}

func TestOnceAndN(t *testing.T) {
	agree(t, func(std bool, note func(func() any)) {
		calls := 0
		one := pick(std, sync.OnceValue[int], oursync.OnceValue)(func() int { calls++; return calls })
		two := pick(std, sync.OnceValues[int, int], oursync.OnceValues)(func() (int, int) { calls++; panic(calls) })
		for n := range int8(3) {
			note(func() any { return one() })
			note(func() any { return both(two()) })
			note(func() any { return pick(std, rand.N[int8], ourrand.N)(n - 1) })
		}
	})
}

func TestPointer(t *testing.T) {
	type pointer interface {
		Load() *int
		Store(*int)
		Swap(*int) *int
		CompareAndSwap(_, _ *int) bool
	}
	a, b := new(1), new(2)
	agree(t, func(std bool, note func(func() any)) {
		p := pick[pointer](std, new(atomic.Pointer[int]), new(ouratomic.Pointer[int]))
		note(func() any {
			return []any{p.Load(), p.Swap(a), p.CompareAndSwap(b, b), p.CompareAndSwap(a, b), p.Load()}
		})
		note(func() any { p.Store(a); return p.Load() })
	})
}

func TestUnique(t *testing.T) {
	values := []any{1, 1, 1.0, "a", math.NaN(), nil}
	ourunique.Make(1)
	for _, a := range values {
		for _, b := range values {
			if got, want := ourunique.Make(a) == ourunique.Make(b), unique.Make(a) == unique.Make(b); got != want {
				t.Errorf("handles of %v and %v: equal is %v", a, b, got)
			}
		}
	}
	if got := ourunique.Make("a").Value(); got != "a" {
		t.Errorf("the value is %q", got)
	}
}

func TestNull(t *testing.T) {
	nullsAgree[int8](t)
	nullsAgree[string](t)
	nullsAgree[*float64](t)
	nullsAgree[sql.NullBool](t)
}

func nullsAgree[T any](t *testing.T) {
	t.Helper()
	for _, column := range []any{nil, int64(1), int64(300), 2.5, "7", []byte("x"), true} {
		var theirs sql.Null[T]
		var our oursql.Null[T]
		want := fmt.Sprint(theirs.Scan(column), both(theirs.Value()))
		if got := fmt.Sprint(our.Scan(column), both(our.Value())); got != want {
			t.Errorf("%T from %v: got %s, want %s", our, column, got, want)
		}
	}
}
