package vm

import "unsafe"

const pageSize = 1 << 10

// An addressSet is a set of bytes in memory, with a bit for each.
type addressSet map[uintptr]*[pageSize / 64]uint64

// add adds size bytes from p, and reports whether any of them is new.
func (s *addressSet) add(p unsafe.Pointer, size uintptr) (grew bool) {
	if *s == nil {
		*s = addressSet{}
	}
	var page *[pageSize / 64]uint64
	for at, end := uintptr(p), uintptr(p)+size; at < end; {
		if page == nil || at%pageSize == 0 {
			if page = (*s)[at/pageSize]; page == nil {
				page = new([pageSize / 64]uint64)
				(*s)[at/pageSize] = page
			}
		}
		n := min(64-at%64, end-at)
		mask := ^uint64(0) >> (64 - n) << (at % 64)
		word := &page[at%pageSize/64]
		grew = grew || *word&mask != mask
		*word |= mask
		at += n
	}
	return grew
}

func (s addressSet) has(p unsafe.Pointer) bool {
	at := uintptr(p)
	page := s[at/pageSize]
	return page != nil && page[at%pageSize/64]>>(at%64)&1 != 0
}

// hasAny reports whether any of size bytes from p is in the set.
func (s addressSet) hasAny(p unsafe.Pointer, size uintptr) bool {
	for at, end := uintptr(p), uintptr(p)+size; at < end && len(s) > 0; {
		n := min(64-at%64, end-at)
		mask := ^uint64(0) >> (64 - n) << (at % 64)
		if page := s[at/pageSize]; page != nil && page[at%pageSize/64]&mask != 0 {
			return true
		}
		at += n
	}
	return false
}
