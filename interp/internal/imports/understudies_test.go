package imports

import (
	"testing"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// The rules call nabla's libraries, and no compiler sees them.
func TestEveryUnderstudyCompiles(t *testing.T) {
	library := NewLibrary(&source.Set{Files: bundle.Files})
	found := 0
	for _, path := range bundle.Paths() {
		p, err := library.Understudy(path)
		if err != nil {
			t.Error(err)
		}
		if p != nil {
			found++
		}
	}
	if found < 30 {
		t.Errorf("only %d packages have one", found)
	}
}
