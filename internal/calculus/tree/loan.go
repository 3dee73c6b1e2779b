package tree

import (
	"sync"
	"unsafe"

	"github.com/petermattis/goid"
)

// What a copy keeps, a function can write to, and that is undone when it returns.
// Meanwhile a call on another goroutine may see the write. Both are then refused.

// A loan is a block that copies keep, while calls have it.
type loan struct {
	borrowers int
	// first is the block as it was before any of them.
	first     snapshot
	goroutine int64
	// shared is set once a second goroutine has it, and spoiled once it has also been written to.
	shared, spoiled bool
}

type loanKey struct {
	start unsafe.Pointer
	size  uintptr
}

var loans = struct {
	sync.Mutex
	open map[loanKey]*loan
}{open: map[loanKey]*loan{}}

// borrow returns a snapshot of m, for giveBack.
func borrow(m memory) snapshot {
	loans.Lock()
	defer loans.Unlock()
	key, goroutine := loanKey{m.start, m.size()}, goid.Get()
	l := loans.open[key]
	switch {
	case l == nil:
		l = &loan{first: m.snapshot(), goroutine: goroutine}
		loans.open[key] = l
	case l.goroutine == goroutine && !l.shared:
		l.borrowers++
		return m.snapshot() // the enclosing call may have written to it
	default:
		l.shared = true
	}
	l.borrowers++
	return l.first
}

// giveBack undoes the writes to a block. It reports whether there were any,
// and whether another goroutine could see them.
func giveBack(s snapshot) (written, spoiled bool) {
	loans.Lock()
	defer loans.Unlock()
	key := loanKey{s.start, s.size()}
	l := loans.open[key]
	l.borrowers--
	if l.borrowers == 0 {
		delete(loans.open, key)
	}
	written = s.changed()
	l.spoiled = l.spoiled || written && l.shared
	switch {
	case !l.spoiled && written:
		s.restore()
	case l.spoiled && l.borrowers == 0: // until then it may still be written to
		l.first.restore()
	}
	return written, l.spoiled
}
