package fft

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A plan has what transforms of one length need. It is of one of three kinds.
type plan[F float] struct {
	n int

	// A line that fits a tile goes through stages.
	stages []stage[F]

	// A longer one is folded into a matrix. turns has a root of unity for each element of its transpose.
	folds []*plan[F]
	turns []pair[F]

	// For any other, chirp has exp(-πi·j²/n), and response the scaled spectrum of its conjugate.
	// If that fits a tile, the stages are for its length.
	chirp, response []pair[F]

	// finer is for real lines of twice the length, once there has been one.
	finer atomic.Pointer[[]pair[F]]
}

// radices are in the order of use. Up to the largest, a butterfly costs less than a convolution.
var radices = []int{61, 59, 53, 47, 43, 41, 37, 31, 29, 23, 19, 17, 13, 11, 7, 5, 3, 8, 4, 2}

const (
	maxRadix = 61
	// longestUnfolded is the longest line of which a tile holds enough.
	longestUnfolded = 1024
	// longestChirpInTile is greater, since a convolution in a tile saves four trips through memory.
	longestChirpInTile = 4096
)

// factorsOf returns radices whose product is n, unless there are none.
func factorsOf(n int) (factors []int, ok bool) {
	for _, radix := range radices {
		for ; n%radix == 0; n /= radix {
			factors = append(factors, radix)
		}
	}
	return factors, n == 1
}

func newPlan[F float](n int) *plan[F] {
	factors, ok := factorsOf(n)
	switch {
	case !ok:
		return chirpPlan[F](n)
	case n <= longestUnfolded:
		return stagedPlan[F](n)
	}
	rows, cols := 1, 1
	for _, factor := range factors {
		if rows <= cols {
			rows *= factor
		} else {
			cols *= factor
		}
	}
	p := &plan[F]{n: n, folds: []*plan[F]{stagedPlan[F](rows), stagedPlan[F](cols)}, turns: room[pair[F]](n)}
	for j := range cols {
		for k := range rows {
			p.turns[j*rows+k] = root[F](j*k, n)
		}
		host.Poll()
	}
	return p
}

func stagedPlan[F float](n int) *plan[F] {
	p := &plan[F]{n: n}
	factors, _ := factorsOf(n)
	if n == 1 {
		factors = []int{1}
	}
	for _, radix := range factors {
		s := stage[F]{radix: radix, count: n / radix}
		for j := range s.count {
			for k := 1; k < radix; k++ {
				s.turns = append(s.turns, root[F](j*k, n))
			}
		}
		p.stages, n = append(p.stages, s), s.count
	}
	return p
}

// chirpPlan works in float64, whatever F is.
func chirpPlan[F float](n int) *plan[F] {
	long := convenientFrom(2*n - 1)
	p := &plan[F]{n: n, chirp: room[pair[F]](n), response: room[pair[F]](long)}
	if long <= longestChirpInTile {
		p.stages = stagedPlan[F](long).stages
	}
	kernel, spectrum := room[pair[float64]](long), room[pair[float64]](long)
	for j := range n {
		if j%(1<<16) == 0 {
			host.Poll()
		}
		c := root[float64](j*j%(2*n), 2*n)
		p.chirp[j] = pair[F]{F(c.re), F(c.im)}
		kernel[j] = pair[float64]{c.re, -c.im}
		kernel[(long-j)%long] = kernel[j]
	}
	transform(spectrum, kernel, shape{1, long, 1}, false, 1/float64(long))
	for j, z := range spectrum {
		p.response[j] = pair[F]{F(z.re), F(z.im)}
	}
	return p
}

// convenientFrom returns a length of at least n that is a power of two times a small number.
func convenientFrom(n int) int {
	best := math.MaxInt
	for _, length := range []int{1, 3, 5, 9, 15, 25} {
		for length < n {
			length *= 2
		}
		best = min(best, length)
	}
	return best
}

// root returns exp(-2πi·k/n) for k < n. It takes quarter turns exactly.
func root[F float](k, n int) pair[F] {
	quarters := (4*k + n/2) / n
	sin, cos := math.Sincos(math.Pi / 2 * float64(4*k-quarters*n) / float64(n))
	for range quarters {
		sin, cos = cos, -sin
	}
	return pair[F]{F(cos), F(-sin)}
}

// recent has the plans that were last used, the latest first.
var recent struct {
	sync.Mutex
	plans []interface{ elements() int }
}

// keptElements bounds the tables of all plans that are kept, but for the latest.
const keptElements = 1 << 22

func (p *plan[F]) elements() int { return 1<<12 + p.n + len(p.response) }

func planFor[F float](n int) *plan[F] {
	p := takePlan[F](n)
	if p == nil {
		p = newPlan[F](n)
	}
	recent.Lock()
	defer recent.Unlock()
	recent.plans = slices.Insert(recent.plans, 0, interface{ elements() int }(p))
	elements := 0
	for i, kept := range recent.plans {
		if elements += kept.elements(); i > 0 && elements > keptElements {
			recent.plans = slices.Delete(recent.plans, i, len(recent.plans))
			break
		}
	}
	return p
}

// takePlan removes the plan for a length from the recent ones, and returns it if it was there.
func takePlan[F float](n int) *plan[F] {
	recent.Lock()
	defer recent.Unlock()
	for i, kept := range recent.plans {
		if p, is := kept.(*plan[F]); is && p.n == n {
			recent.plans = slices.Delete(recent.plans, i, i+1)
			return p
		}
	}
	return nil
}
