package wire

import "sync"

const remembered = 1 << 13

// signatures holds at least the latest remembered signatures, and at most twice as many.
type signatures struct {
	mu            sync.Mutex
	recent, older map[string]bool
}

// add reports whether the signature is new.
func (s *signatures) add(signature string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent[signature] || s.older[signature] {
		return false
	}
	if s.recent == nil || len(s.recent) == remembered {
		s.recent, s.older = map[string]bool{}, s.recent
	}
	s.recent[signature] = true
	return true
}
