package gemm

import "github.com/nabla-go/nabla/internal/base/parallel"

// A Term is two factors, of M×K and K×N.
type Term[T Float] struct {
	A, B Stack[T]
	K    int
}

// Sum is Update of row-major matrices with each of some terms in turn. It ignores s.K.
func Sum[T Float](c []T, mode Mode, terms []Term[T], s Sizes) {
	whole := Stack[T]{c, s.M * s.N, s.N, 1}
	s.K = terms[0].K
	first := newProduct(whole, mode, terms[0].A, terms[0].B, s)
	each := first.nanoseconds()
	if len(terms) == 1 || s.Count > 1 || min(s.M, s.N) == 1 || each > 8*parallel.WorthWaking {
		for _, t := range terms {
			s.K = t.K
			Update(whole, mode, t.A, t.B, s)
			mode = mode.later()
		}
		return
	}
	// No term is worth sharing out, so each worker takes some rows through all of them.
	Update(whole, mode, terms[0].A, terms[0].B, s)
	workers := parallel.Workers(len(terms) * each)
	rows := roundUp(ceil(s.M, workers), first.rows)
	parallel.Do(ceil(s.M, rows), workers, func(tasks *parallel.Tasks) {
		var w workspace[T]
		defer w.release()
		for tasks.Next() {
			for _, t := range terms[1:] {
				if tasks.Stopped() {
					return
				}
				p := newProduct(whole, mode.later(), t.A, t.B, Sizes{1, s.M, t.K, s.N})
				p.taskRows, p.taskCols = min(rows, blockRows), blockBytes/sizeOf[T]()
				p.blocks(tasks, &w, tasks.Index*rows, min((tasks.Index+1)*rows, s.M))
			}
		}
	})
}

// blocks computes the rows of the first matrix from one up to another.
func (p *product[T]) blocks(tasks *parallel.Tasks, w *workspace[T], from, to int) {
	p.M = to
	for i := from; i < to; i += p.taskRows {
		for j := 0; j < p.N; j += p.taskCols {
			p.block(tasks, w, 0, i, j)
		}
	}
}

const (
	// smallResult is the most elements that a result has whose terms are divided into slices.
	smallResult   = 1 << 12
	shortestSlice = 8 * Depth
	mostSlices    = 64
)

// updateInSlices shares out a product that is small and deep by its terms. The slices depend only on the sizes.
func updateInSlices[T Float](c Stack[T], mode Mode, a, b Stack[T], s Sizes) {
	k := max(shortestSlice, roundUp(ceil(s.K, mostSlices), Depth))
	count, size := s.K/k, s.M*s.N
	parts := make([]T, ceil(s.K, k)*size)
	a.Next, b.Next = k*a.Col, k*b.Row
	Multiply(parts, a, b, Sizes{count, s.M, k, s.N})
	if rest := s.K % k; rest > 0 {
		Multiply(parts[count*size:], a.from(count, 0, 0), b.from(count, 0, 0), Sizes{1, s.M, rest, s.N})
	}
	for at := range size {
		total := 0.0
		for part := at; part < len(parts); part += size {
			total += float64(parts[part])
		}
		apply(mode, &c.Data[at/s.N*c.Row+at%s.N], T(total))
	}
}

func apply[T Float](mode Mode, element *T, product T) {
	switch mode {
	case Set:
		*element = product
	case Add:
		*element += product
	case Subtract:
		*element -= product
	}
}
