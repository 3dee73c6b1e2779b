package fork

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A heap gives each way its own memory. What is really there is the present way's. Before
// that writes, each way that waits is given a copy, unless it cannot know of the place.
type heap struct {
	// time goes on whenever a way starts to wait.
	time   int
	births map[uintptr][]birth // by page
	views  []*view
}

// A birth is when some memory was allocated. Memory that has none counts as older than every way.
type birth struct {
	start, size uintptr
	time        int
}

const pageSize = 1 << 10

// A view is where the memory of a waiting way may differ from what is there.
type view struct {
	since int
	cells []cell
	has   map[unsafe.Pointer]bool
}

// A cell is one part in memory, with the value that a view has for it.
type cell struct {
	part
	address, value unsafe.Pointer
	born           int
}

func (h *heap) tick() int {
	h.time++
	return h.time
}

// Allocated implements vm.Driver.
func (h *heap) Allocated(p unsafe.Pointer, size uintptr) {
	if h.births == nil {
		h.births = map[uintptr][]birth{}
	}
	start := uintptr(p)
	for page := start / pageSize; page*pageSize < start+size; page++ {
		h.births[page] = append(h.births[page], birth{start, size, h.time})
	}
}

// bornAt may give too early a time for memory that has been used again, which only costs a copy.
func (h *heap) bornAt(p unsafe.Pointer) int {
	for _, b := range slices.Backward(h.births[uintptr(p)/pageSize]) {
		if uintptr(p)-b.start < b.size {
			return b.time
		}
	}
	return 0
}

func (h *heap) newView() *view {
	v := &view{since: h.time}
	h.views = append(h.views, v)
	h.tick()
	return v
}

// forget ends a view, which may be nil.
func (h *heap) forget(v *view) {
	for i, other := range slices.Backward(h.views) {
		if other == v {
			h.views = slices.Delete(h.views, i, i+1)
			return
		}
	}
}

// knowing returns the views that may lead to memory of some age. They are in the order of time.
func (h *heap) knowing(born int) []*view {
	first, _ := slices.BinarySearchFunc(h.views, born, func(v *view, time int) int { return v.since - time })
	return h.views[first:]
}

// keep precedes a write to one part, and returns how many copies it has made.
func (h *heap) keep(piece part, p unsafe.Pointer, born int) (copies int) {
	for _, v := range h.knowing(born) {
		if v.has[p] {
			continue
		}
		if v.has == nil {
			v.has = map[unsafe.Pointer]bool{}
		}
		value := reflect.New(piece.shape)
		value.Elem().Set(rtype.At(piece.shape, p))
		v.has[p] = true
		v.cells = append(v.cells, cell{piece, p, value.UnsafePointer(), born})
		copies++
	}
	return copies
}

// show ends a view, and makes it what is really there.
func (h *heap) show(v *view, t *vm.Thread) {
	h.forget(v)
	for _, c := range v.cells {
		h.keep(c.part, c.address, c.born)
		rtype.At(c.shape, c.address).Set(rtype.At(c.shape, c.value))
		if c.kind == float {
			t.StoredFloat((*float64)(c.address))
		}
	}
}

// Writing implements vm.Driver.
func (d *driver) Writing(shape reflect.Type, p unsafe.Pointer, n int) {
	born := d.bornAt(p)
	if shape == nil || rtype.HasPointers(shape) {
		d.publish(born)
	}
	if len(d.knowing(born)) == 0 {
		return
	}
	if shape == nil {
		d.GiveUp()
	}
	parts := appendParts(nil, shape, 0)
	for i := range uintptr(n) {
		for _, piece := range parts {
			d.spend(d.keep(piece, unsafe.Add(p, i*shape.Size()+piece.offset), born))
		}
	}
}

// WritingUnseen implements vm.Driver.
func (d *driver) WritingUnseen() {
	d.publish(0)
	if len(d.views) > 0 {
		d.GiveUp()
	}
}

// publish notes that a pointer is put in memory of some age, which outlives the calls that began later.
func (d *driver) publish(born int) {
	for _, c := range slices.Backward(d.calls) {
		if c.began <= born {
			return
		}
		c.published = true
	}
}
