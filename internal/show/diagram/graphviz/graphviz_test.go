package graphviz

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPlainLaysOutAGraphAndKeepsOutOfTheTemporaryFolder(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	if plain, err := Plain("digraph { a -> "); err == nil {
		t.Errorf("a broken graph gave %q", plain)
	}
	plain, err := Plain("digraph { a -> b }")
	if err != nil || !strings.Contains(plain, "edge a b") || !strings.HasSuffix(plain, "stop\n") {
		t.Fatal(plain, err)
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
