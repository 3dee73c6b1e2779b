package flood

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
)

type page struct {
	outcome.Discard
	stdout, stderr string
	displays       int
}

func (p *page) Display(frontend.Bundle, string) { p.displays++ }

func (p *page) Stream(name, text string) {
	if name == "stdout" {
		p.stdout += text
	} else {
		p.stderr += text
	}
}

func TestTextIsCutBetweenCharactersUntilTheCellClears(t *testing.T) {
	var p page
	out := Limit(&p)
	out.Stream("stdout", "a"+strings.Repeat("é", maxText/2))
	out.Stream("stdout", "b")
	if len(p.stdout) != maxText-1 || !utf8.ValidString(p.stdout) || strings.Count(p.stderr, "10 MB") != 1 {
		t.Errorf("%d bytes passed, with the notice %q", len(p.stdout), p.stderr)
	}
	out.Clear(true)
	if out.Stream("stdout", "c"); !strings.HasSuffix(p.stdout, "éc") {
		t.Error("clearing made no room")
	}
}

func TestDisplaysAreCutByNumberAndBySize(t *testing.T) {
	for size, want := range map[int]int{1: maxDisplays, maxDisplayBytes / 100: 100} {
		var p page
		out, picture := Limit(&p), frontend.Bundle{Data: map[string]any{"image/png": make([]byte, size)}}
		for range want + 10 {
			out.Display(picture, "")
		}
		if p.displays != want || strings.Count(p.stderr, "Output cut") != 1 {
			t.Errorf("%d displays of %d bytes passed, with the notice %q", p.displays, size, p.stderr)
		}
	}
}
