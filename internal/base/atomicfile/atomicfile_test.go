package atomicfile

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(Check("file"), Write("file", strings.NewReader("old"), 0o600)); err != nil {
		t.Fatal(err)
	}
	err := Write("file", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("disk full"))), 0o600)
	content, _ := os.ReadFile("file")
	entries, _ := os.ReadDir(".")
	if err == nil || err.Error() != "cannot write file: disk full" || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, leaving %q in %v", err, content, entries)
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("file", nil, 0o600), os.Symlink("file", "link"), Write("link", strings.NewReader("new"), 0o666)); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile("file")
	if info, err := os.Stat("link"); err != nil || string(content) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the file holds %q: %v, %v", content, info, err)
	}
}
