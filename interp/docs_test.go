package interp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var fenced = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)\n```$")

// TestDocs runs each page's "go" blocks as the cells of one notebook. An "output"
// block after one holds what it prints and then its value, and an "error" block
// holds lines of its error. A block marked "go sketch" does not run.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no docs: ", err)
	}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		c := transcript{name: filepath.Base(page)}
		for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
			switch kind, body := block[1], block[2]; kind {
			case "go":
				c.sections = append(c.sections, section{"cell", "", body})
			case "output":
				c.sections = append(c.sections, section{kind, "1e-3", body})
			case "error":
				c.sections = append(c.sections, section{kind, "", strings.ReplaceAll(excerpts.ReplaceAllString(body, ""), "\n\n", "\n")})
			}
		}
		if len(c.sections) > 0 {
			t.Run(c.name, c.run)
		}
	}
}
