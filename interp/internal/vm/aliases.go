package vm

import (
	"time"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
)

// In the plain call, a write to the argument shows through any variable that shares its
// memory. A write to a copy does not. A rehearsal finds out whether the function would look.

// The search ends after so many reads and writes, or so long, since it is paid for by code that has no fault.
const (
	maxWatchedAccesses = 50_000
	aliasTime          = 100 * time.Millisecond
)

// An aliasWatch follows the writes to copies, and the reads of their originals.
type aliasWatch struct {
	copies copies
	// stale has the bytes of the originals whose copies have been written to.
	stale    addressSet
	accesses int
	found    unsafe.Pointer
}

// ReadsStale implements host.Host.
func (m *Machine) ReadsStale(blocks []host.Copy, run func()) (original unsafe.Pointer) {
	watch := &aliasWatch{}
	watch.copies.add(blocks)
	m.rehearse(aliasTime, watch, run)
	return watch.found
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
	w.accesses++
	if w.accesses > maxWatchedAccesses {
		o.thread.endRehearsal()
	}
	return w
}
