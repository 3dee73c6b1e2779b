package graphviz

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-graphviz/cgraph"
)

func TestGraphvizStartsOnFirstUseAndKeepsOutOfTheTemporaryFolder(t *testing.T) {
	if cgraph.Directed != nil && engine == nil {
		t.Fatal("the library started with the program")
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	plain, err := Plain("digraph { a -> b }")
	if err != nil || !strings.Contains(plain, "edge a b") {
		t.Fatal(plain, err)
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "*")); len(left) > 0 || os.Getenv("TMPDIR") != temporary {
		t.Errorf("it left %v, and TMPDIR is %s", left, os.Getenv("TMPDIR"))
	}
}
