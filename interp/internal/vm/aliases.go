package vm

import (
	"time"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
)

// In the plain call, a write to the argument shows through any variable that shares its
// memory. A write to a copy does not. A rehearsal finds out whether the function would look.

// The search ends after so many reads and writes, or so long, since it is far slower than machine code.
const (
	quickAccesses = 10_000
	mostAccesses  = 1_000_000
	aliasTime     = 10 * time.Second
)

// An aliasWatch follows the writes to copies, and the reads of their originals.
type aliasWatch struct {
	copies copies
	// stale has the bytes of the originals whose copies have been written to.
	stale        addressSet
	accessesLeft int
	found        unsafe.Pointer
}

// ReadsStale implements host.Host.
func (m *Machine) ReadsStale(blocks []host.Copy, quickly bool, run func()) (original unsafe.Pointer, known bool) {
	if t := m.thread(); t == nil || t.rehearses {
		return nil, true // the call that is being rehearsed has been judged
	}
	watch := &aliasWatch{accessesLeft: mostAccesses}
	if quickly {
		watch.accessesLeft = quickAccesses
	}
	watch.copies.add(blocks)
	completed := m.rehearse(aliasTime, watch, run)
	return watch.found, completed || watch.found != nil
}

func (o *observer) watchWrite(p unsafe.Pointer, size uintptr) {
	if w := o.watching(); w != nil {
		if original := w.copies.original(p); original != p {
			w.stale.add(original, size)
		}
	}
}

func (o *observer) watchRead(p unsafe.Pointer, size uintptr) {
	if w := o.watching(); w != nil && w.stale.hasAny(p, size) {
		w.found = p
		o.thread.endRehearsal()
	}
}

// watching counts an access, and returns the watch of the observer's thread, if it has one.
func (o *observer) watching() *aliasWatch {
	if o == nil || o.thread.aliases == nil {
		return nil
	}
	w := o.thread.aliases
	w.accessesLeft--
	if w.accessesLeft < 0 {
		o.thread.endRehearsal()
	}
	return w
}
