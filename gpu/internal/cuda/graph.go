package cuda

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/engine"
)

// A grapher is a binding that can launch a chain of kernels in one call.
type grapher interface {
	chain(calls []*call) (graph, error)
}

// A graph is such a chain.
type graph struct {
	// update gives one of its kernels other arguments, for later launches.
	update  func(i int, c *call) error
	launch  func() error
	destroy func()
}

// A call is a kernel with its arguments, as the driver takes them.
type call struct {
	*function
	blocks int
	values []uint64
	// arguments has the address of each value.
	arguments []unsafe.Pointer
}

// callOf pins what the driver will reach through pointers.
func callOf(l *engine.Launch, pins *runtime.Pinner) *call {
	c := &call{function: l.Kernel.(*function), blocks: l.Groups, values: make([]uint64, 0, len(l.Buffers)+len(l.Words))}
	for _, b := range l.Buffers {
		c.values = append(c.values, uint64(b))
	}
	c.values = append(c.values, l.Words...)
	c.arguments = make([]unsafe.Pointer, len(c.values))
	for i := range c.values {
		c.arguments[i] = unsafe.Pointer(&c.values[i])
	}
	pins.Pin(&c.values[0])
	pins.Pin(&c.arguments[0])
	return c
}

func (c *call) is(l *engine.Launch) bool {
	same := func(value uint64, b engine.Memory) bool { return value == uint64(b) }
	buffers, words := c.values[:len(l.Buffers)], c.values[len(l.Buffers):]
	return c.blocks == l.Groups && slices.EqualFunc(buffers, l.Buffers, same) && slices.Equal(words, l.Words)
}

// A sequence is some kernels that have been launched one after another.
type sequence struct {
	graph
	// calls are what the graph has now, or nil if there is none.
	calls []*call
	// refused says that the driver would make no graph of it.
	refused bool
}

const (
	fewestInGraph = 3
	mostSequences = 128
)

// Run launches a sequence of kernels that it has met before as one graph. It tells the
// driver only of the arguments that have changed, as those for inputs and outputs do.
func (d *device) Run(launches []engine.Launch) (done int, err error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	if s := d.graphFor(launches, &pins); s != nil {
		if err := s.replay(launches, &pins); err != nil {
			return 0, err
		}
		return len(launches), nil
	}
	for i := range launches {
		c := callOf(&launches[i], &pins)
		if err := c.launch(c.blocks, c.arguments); err != nil {
			return i, err
		}
	}
	return len(launches), nil
}

// graphFor returns nil unless the launches' kernels have a graph.
func (d *device) graphFor(launches []engine.Launch, pins *runtime.Pinner) *sequence {
	binding, able := d.binding.(grapher)
	if !able || len(launches) < fewestInGraph {
		return nil
	}
	key := make([]byte, 0, 8*len(launches))
	for _, l := range launches {
		key = binary.LittleEndian.AppendUint64(key, uint64(l.Kernel.(*function).handle))
	}
	s := d.sequences[string(key)]
	if s == nil {
		if len(d.sequences) == mostSequences {
			d.forgetSequences()
		}
		d.sequences[string(key)] = new(sequence)
		return nil
	}
	if s.calls == nil && !s.refused {
		calls := make([]*call, len(launches))
		for i := range launches {
			calls[i] = callOf(&launches[i], pins)
		}
		// If the cause is a broken device, the single launches will report it.
		g, err := binding.chain(calls)
		*s = sequence{g, calls, err != nil}
	}
	if s.refused {
		return nil
	}
	return s
}

func (s *sequence) replay(launches []engine.Launch, pins *runtime.Pinner) error {
	for i := range launches {
		if s.calls[i].is(&launches[i]) {
			continue
		}
		c := callOf(&launches[i], pins)
		if err := s.update(i, c); err != nil {
			return err
		}
		s.calls[i] = c
	}
	return s.launch()
}

// forgetSequences may be called while their graphs are running: the driver frees those when they end.
func (d *device) forgetSequences() {
	for _, s := range d.sequences {
		if s.calls != nil && !s.refused {
			s.destroy()
		}
	}
	clear(d.sequences)
}
