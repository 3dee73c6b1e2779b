package conv

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/parallel"
)

// The elements of each row of the inputs are dealt, as cards are, into as many heaps as the last stride says.
// Those that a tap reads then follow each other.

func (j *job[F]) lastAxis() (length, stride int) {
	return j.Inputs[len(j.Inputs)-1], j.Strides[len(j.Strides)-1]
}

// dealt returns where an element of a row goes.
func (j *job[F]) dealt(i int) int {
	length, stride := j.lastAxis()
	if stride == 1 {
		return i
	}
	heap := i % stride
	return heap*(length/stride) + min(heap, length%stride) + i/stride
}

func (j *job[F]) readDealt(x []F, read func(dealt []F)) {
	_, stride := j.lastAxis()
	if stride == 1 {
		read(x)
		return
	}
	loan := array.Borrow(j.dtype, len(x))
	dealt := loan.Data.([]F)[:len(x)]
	j.eachHeap(dealt, x, func(heap, row []F) {
		for i := range heap {
			heap[i] = row[i*stride]
		}
	})
	read(dealt)
	loan.Return()
}

func (j *job[F]) writeDealt(x []F, write func(dealt []F)) {
	_, stride := j.lastAxis()
	if stride == 1 {
		write(x)
		return
	}
	loan := array.Borrow(j.dtype, len(x))
	dealt := loan.Data.([]F)[:len(x)]
	write(dealt)
	j.eachHeap(dealt, x, func(heap, row []F) {
		for i, v := range heap {
			row[i*stride] = v
		}
	})
	loan.Return()
}

// eachHeap pairs each heap with its row of x, from its first element on.
func (j *job[F]) eachHeap(dealt, x []F, visit func(heap, row []F)) {
	const taskSize = 1 << 14
	length, stride := j.lastAxis()
	span := max(taskSize/length, 1) * length
	parallel.Do((len(x)-1)/span+1, parallel.Workers(len(x)), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			start := tasks.Index * span
			for first := range min(stride, length) {
				at, size := j.dealt(first), stepsBelow(length-first, stride, length)
				for row := start; row < min(start+span, len(x)); row += length {
					visit(dealt[row+at:][:size], x[row+first:])
				}
			}
		}
	})
}
