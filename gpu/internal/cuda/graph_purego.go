//go:build !cu

package cuda

import (
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// kernelNode is CUDA_KERNEL_NODE_PARAMS_v2.
type kernelNode struct {
	function    uintptr
	grid, block [3]uint32
	_           uint32 // the bytes of shared memory beyond the kernel's own
	arguments   *unsafe.Pointer
	_           [3]uintptr
}

func nodeOf(c *call) *kernelNode {
	return &kernelNode{
		function:  c.handle,
		grid:      [3]uint32{uint32(c.blocks), 1, 1},
		block:     [3]uint32{shader.GroupSize, 1, 1},
		arguments: &c.arguments[0],
	}
}

func (d *direct) chain(calls []*call) (graph, error) {
	var source, executable uintptr
	if err := d.check(d.NewGraph(&source, 0)); err != nil {
		return graph{}, err
	}
	nodes := make([]uintptr, len(calls))
	var err error
	for i := 0; i < len(calls) && err == nil; i++ {
		if i == 0 {
			err = d.check(d.AddKernel(&nodes[i], source, nil, 0, nodeOf(calls[i])))
		} else {
			err = d.check(d.AddKernel(&nodes[i], source, &nodes[i-1], 1, nodeOf(calls[i])))
		}
	}
	if err == nil {
		err = d.check(d.Instantiate(&executable, source, 0))
	}
	if err != nil {
		d.DestroyGraph(source)
		return graph{}, err
	}
	return graph{
		update: func(i int, c *call) error { return d.check(d.SetKernel(executable, nodes[i], nodeOf(c))) },
		launch: func() error { return d.check(d.LaunchGraph(executable, 0)) },
		// The source stays as long as the executable, whose nodes go by the source's names.
		destroy: func() {
			d.DestroyExecutable(executable)
			d.DestroyGraph(source)
		},
	}, nil
}
