package source

import (
	"errors"
	"go/token"
	"strings"
	"testing"
)

var cells = []string{
	"", "x := 1\nx", "import \"math\"\nfunc f() {}\nf()", "func() {}()", "func (t T) M() {}", "func (t *T[K]) M() []K { return nil }",
	"func(x int) T[int] { return nil }(1)", "package main\nconst (\n\ta = iota\n\tb\n)", "s := `a\r\nfunc f() {}`; type T int",
	"%%time\nx := 7 %\n2", "%timeit f()\n%who", "?math.Sin", "}{", "/* func f() {", "\ufeffx := 'ü'", "//line other.go:1\n1 +",
}

func FuzzSplit(f *testing.F) {
	for _, cell := range cells {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tokens, _ := Scan(text)
		declarations, statements := split(text, tokens)
		if len(declarations) != len(text) || len(statements) != len(text) {
			t.Fatal("offsets have moved")
		}
		for _, token := range tokens {
			kept := func(part []byte) bool { return strings.TrimSpace(string(part[token.Start:token.End])) != "" }
			if kept(declarations) && kept(statements) {
				t.Fatalf("%q is in both parts", text[token.Start:token.End])
			}
			if own := []byte(text); kept(own) && !kept(declarations) && !kept(statements) && !strings.Contains(text, "package") {
				t.Fatalf("%q is in neither part", text[token.Start:token.End])
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, cell := range cells {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set := &Set{Files: token.NewFileSet()}
		Unfinished(text)
		_, err := set.Parse("In[1]", text)
		mistakes, _ := errors.AsType[Errors](err)
		for _, m := range mistakes {
			if at, ok := set.Locate(m.Pos); !ok || !strings.HasPrefix(at.String(), "In[1]:") {
				t.Fatalf("%q has no place in the cell", m.Message)
			}
		}
	})
}
