package array

import (
	"math/bits"
	"runtime"
	"runtime/metrics"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/parallel"
)

// mallocgc is the allocator behind make. The runtime keeps it open to other packages.
//
//go:linkname mallocgc runtime.mallocgc
func mallocgc(size uintptr, typ unsafe.Pointer, zero bool) unsafe.Pointer

func (slicesOf[T]) allocateBlank(n int) any {
	const small = 64
	if n < small {
		return make([]T, n)
	}
	return unsafe.Slice((*T)(mallocgc(uintptr(n)*unsafe.Sizeof(T(0)), nil, false)), n)
}

// Blank is New for a caller that will write every element. It saves a pass over the memory.
func Blank(t Type) *Array {
	reserveFor(t)
	return &Array{t, dtypes[t.DType].storage.allocateBlank(t.Size())}
}

// A Loan is blank memory for work in progress. Its Data may be longer than was asked for.
type Loan struct {
	Data  any
	pool  *sync.Pool
	large bool
}

// stepsPerOctave is how finely the sizes of loans are graded.
const stepsPerOctave = 8

var loans [NumDTypes][64 * stepsPerOctave]sync.Pool

// Borrow returns room for n elements. What is not borrowed again is freed by the garbage collector.
func Borrow(d DType, n int) *Loan {
	shift := max(bits.Len(uint(n))-bits.Len(stepsPerOctave), 0)
	steps := (n + 1<<shift - 1) >> shift
	pool := &loans[d][shift*stepsPerOctave+steps]
	for kept := pool.Get(); kept != nil; kept = pool.Get() {
		if loan, ok := kept.(*Loan); ok {
			return loan
		}
	}
	const largeBytes = 1 << 20
	size := steps << shift
	Reserve(size, d.Bytes())
	collectBefore(size * d.Bytes())
	return &Loan{dtypes[d].storage.allocateBlank(size), pool, size*d.Bytes() >= largeBytes}
}

// LineBytes is the size of a line of the cache.
const LineBytes = 64

// FromLine returns the part of a loan's numbers that starts with a line of the cache. It is up to a line shorter.
func FromLine[F ~float64 | ~float32](numbers []F) []F {
	return numbers[-uintptr(unsafe.Pointer(&numbers[0]))%LineBytes/unsafe.Sizeof(F(0)):]
}

// Return ends the loan. Nothing may refer to its memory any more.
func (l *Loan) Return() {
	if l.large {
		// The first thing in a pool is out of other cores' reach, and a goroutine that moved would allocate again.
		l.pool.Put(new(struct{}))
	}
	l.pool.Put(l)
}

// collectBefore does now the collection that a huge allocation is about to set off, if that is quick beside filling
// it. Go's own would end too late for the array to take the place of a dead one, and a loop would hold several.
func collectBefore(bytes int) {
	const huge = 32 << 20
	if bytes < huge {
		return
	}
	heap := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/goal:bytes"}, {Name: "/gc/scan/heap:bytes"},
	}
	metrics.Read(heap)
	used, goal, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64(), heap[2].Value.Uint64()
	if need := uint64(bytes); used > need && used+need > goal && scanned < need/2 {
		runtime.GC()
	}
}

// Window returns the array of a type whose elements start at some place in data.
func Window(t Type, data any, at int) *Array {
	return &Array{t, dtypes[t.DType].storage.cut(data, at, at+t.Size())}
}

// Clear sets the first n elements of data to zero.
func Clear(d DType, data any, n int) { dtypes[d].storage.clear(data, n) }

func (slicesOf[T]) clear(data any, n int) {
	const chunk, perNanosecond = 1 << 15, 2
	elements := data.([]T)[:n]
	if n <= chunk {
		clear(elements)
		return
	}
	parallel.Do((n+chunk-1)/chunk, parallel.Workers(n/perNanosecond), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			clear(elements[tasks.Index*chunk : min((tasks.Index+1)*chunk, n)])
		}
	})
}
