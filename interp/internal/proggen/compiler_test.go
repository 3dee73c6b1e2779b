package proggen

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var importable = []string{
	"bufio", "bytes", "cmp", "container/heap", "context", "encoding/json", "errors", "fmt", "io", "iter", "maps",
	"math", "math/big", "math/bits", "math/cmplx", "reflect", "runtime", "slices", "sort", "strconv", "strings", "sync", "sync/atomic", "time",
}

var emulator = flag.String("emulator", "", "the program that runs this test, if it is for another architecture")

var qualifier = regexp.MustCompile(`\b[a-z]+\.[A-Z]`)

// importsOf returns the import declarations that some code needs.
func importsOf(code string) string {
	used := map[string]bool{}
	for _, found := range qualifier.FindAllString(code, -1) {
		used[found[:len(found)-2]] = true
	}
	var b strings.Builder
	for _, pkg := range importable {
		if used[path.Base(pkg)] {
			fmt.Fprintf(&b, "import %q\n", pkg)
		}
	}
	return b.String()
}

// source puts a program's statements into a function.
func source(p Program, function string) string {
	return fmt.Sprintf("%s\nfunc %s() {\n%s\n}\n", strings.Join(p.Declarations, "\n"), function, strings.Join(p.Statements, "\n"))
}

// compiled returns what each program prints when the Go compiler builds it.
// They are built as one, since linking takes longer than compiling.
func compiled(t *testing.T, prelude string, programs []Program) []string {
	t.Helper()
	const boundary = "\x00next\x00"
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeGo := func(name, code string) { write(name+".go", "package main\n"+importsOf(code)+code) }
	var calls strings.Builder
	for i, p := range programs {
		name := fmt.Sprint("program", i)
		writeGo(name, source(p, name))
		fmt.Fprintf(&calls, "%s()\nfmt.Print(%q)\n", name, boundary)
	}
	writeGo("main", fmt.Sprintf("%s\nfunc main() {\n%s}\n", prelude, &calls))
	write("go.mod", "module programs\n\ngo 1.26\n")

	// Unoptimised code compiles faster, and never fuses a product with a sum.
	run := exec.CommandContext(t.Context(), "go", "run", "-exec="+*emulator, "-gcflags=-N -l -dwarf=false", ".")
	run.Env = append(os.Environ(), "GOARCH="+runtime.GOARCH)
	var complaints strings.Builder
	run.Dir, run.Stderr = folder, &complaints
	out, err := run.Output()
	if err != nil {
		t.Fatalf("go run: %v\n%s", err, &complaints)
	}
	return strings.Split(string(out), boundary)[:len(programs)]
}
