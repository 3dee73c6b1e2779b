package interp_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// TestTranscripts runs the cases in testdata, each in a new session.
//
// "=== name" starts a case, and "--- cell" a cell, which may be followed by:
//
//	--- stdout [RTOL]  what it prints; numbers match within RTOL, and white space loosely
//	--- result [RTOL]  the text of its value
//	--- stderr         lines that its standard error holds, or nothing if it is empty
//	--- error          lines that its error holds, besides the source that it quotes
//	--- shows, hides   lines "MIME: text" that some output has, or none has
//	--- interrupt      it is interrupted
//	--- warns          lines that its warnings hold
//	--- quiet          it gives no warning
//	--- right-or-refused [RTOL]  what it prints, with NaN for any number, unless it fails at a position
//	--- right-or-said [RTOL]     what it prints, unless it warns or fails at a position
//
// "--- file NAME" writes a file, and "--- input" holds the lines that later cells read.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no transcripts: ", err)
	}
	for _, path := range paths {
		for _, c := range readCases(t, path) {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+c.name, c.run)
		}
	}
}

type transcript struct {
	name     string
	sections []section
}

type section struct{ kind, argument, body string }

func readCases(t testing.TB, path string) (cases []transcript) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, chunk := range regexp.MustCompile(`(?m)^=== `).Split(string(text), -1)[1:] {
		parts := regexp.MustCompile(`(?m)^--- `).Split(chunk, -1)
		c := transcript{name: strings.TrimSpace(parts[0])}
		for _, part := range parts[1:] {
			head, body, _ := strings.Cut(part, "\n")
			kind, argument, _ := strings.Cut(head, " ")
			c.sections = append(c.sections, section{kind, argument, strings.TrimRight(body, "\n")})
		}
		cases = append(cases, c)
	}
	return cases
}

func (c transcript) run(t *testing.T) { c.runIn(t, func(*notebook) {}) }

func (c transcript) runIn(t *testing.T, prepare func(*notebook)) {
	t.Chdir(t.TempDir())
	n := open(t)
	prepare(n)
	for i, s := range c.sections {
		switch s.kind {
		case "file":
			if err := os.MkdirAll(filepath.Dir(s.argument), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(s.argument, []byte(s.body+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		case "input":
			n.input = strings.Split(s.body, "\n")
		case "cell":
			checks := c.sections[i+1:]
			if end := slices.IndexFunc(checks, func(s section) bool { return s.kind == "cell" || s.kind == "file" || s.kind == "input" }); end >= 0 {
				checks = checks[:end]
			}
			if fault := c.runCell(n, s.body, checks); fault != "" {
				t.Fatalf("In[%d]:\n%s\n=> %s", n.count, s.body, fault)
			}
		}
	}
}

func (c transcript) runCell(n *notebook, source string, checks []section) (fault string) {
	has := func(kind string) bool {
		return slices.ContainsFunc(checks, func(s section) bool { return s.kind == kind })
	}
	limit := time.Minute
	if has("interrupt") {
		limit = 300 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	out := n.runUntil(ctx, source)
	report := ""
	if failure, ok := errors.AsType[*frontend.Error](out.err); ok {
		report = strings.Join(failure.Lines, "\n")
	}
	mayFail := has("right-or-refused") || has("right-or-said")
	if !mayFail && has("error") != (out.err != nil) {
		return fmt.Sprintf("printed %q, with the error:\n%s", out.stdout.String(), report)
	}
	for _, check := range checks {
		if fault := check.fault(out, report); fault != "" {
			return fault
		}
	}
	return ""
}

// excerpts matches a quoted source line and its caret.
var excerpts = regexp.MustCompile(`(?m)^ {4}.*\n *\^$`)

func (s section) fault(out *output, report string) string {
	switch got := map[string]string{
		"stdout": out.stdout.String(), "result": out.result, "output": out.stdout.String() + out.result,
		"stderr": out.stderr.String(), "error": report, "warns": out.warnings(), "quiet": out.warnings(),
	}[s.kind]; s.kind {
	case "stdout", "result", "output":
		if !sameText(got, s.body, s.tolerance()) {
			return fmt.Sprintf("%s:\n%s\nwant:\n%s", s.kind, got, s.body)
		}
	case "right-or-refused":
		if !rightOrNaN(out.stdout.String(), s.body, s.tolerance()) && !strings.Contains(report, "In[") {
			return fmt.Sprintf("stdout:\n%s\nwant an error, or:\n%s", out.stdout.String(), s.body)
		}
	case "right-or-said":
		if !sameText(out.stdout.String(), s.body, s.tolerance()) && !strings.Contains(report+out.warnings(), "In[") {
			return fmt.Sprintf("stdout:\n%s\nwant a warning, or:\n%s", out.stdout.String(), s.body)
		}
	case "quiet":
		if got != "" {
			return "it warns:\n" + got
		}
	case "error", "stderr", "warns":
		if s.kind == "warns" && got == "" {
			return "it gives no warning"
		}
		for line := range strings.SplitSeq(s.body, "\n") {
			if !strings.Contains(strings.ToLower(excerpts.ReplaceAllString(got, "")), strings.ToLower(line)) || s.kind == "stderr" && s.body == "" && got != "" {
				return fmt.Sprintf("%s:\n%s\nwant %q", s.kind, got, line)
			}
		}
		if strings.Contains(got, "ǁ") {
			return "a made-up name is shown:\n" + got
		}
	case "shows", "hides":
		for line := range strings.SplitSeq(s.body, "\n") {
			if out.holds(line) != (s.kind == "shows") {
				return fmt.Sprintf("%s %q is not so", s.kind, line)
			}
		}
	}
	return ""
}

func (s section) tolerance() float64 {
	if tolerance, err := strconv.ParseFloat(s.argument, 64); err == nil {
		return tolerance
	}
	return 1e-9
}

// warnings returns the outputs that are warnings.
func (o *output) warnings() string {
	texts := []string{o.stderr.String()}
	for _, b := range o.bundles {
		text, _ := b.Data["text/plain"].(string)
		texts = append(texts, text)
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool {
		return !strings.Contains(strings.ToLower(text), "warning")
	}), "\n")
}

var element = regexp.MustCompile(`[^\s\[\]{}]+`)

func rightOrNaN(got, want string, tolerance float64) bool {
	return slices.EqualFunc(element.FindAllString(got, -1), element.FindAllString(want, -1), func(a, b string) bool {
		return a == "NaN" || sameText(a, b, tolerance)
	})
}

var number = regexp.MustCompile(`[-+]?\d+\.?\d*(?:e[-+]?\d+)?`)

func sameText(got, want string, tolerance float64) bool {
	words := func(text string) string { return strings.Join(strings.Fields(number.ReplaceAllString(text, "0")), " ") }
	return words(got) == words(want) && slices.EqualFunc(number.FindAllString(got, -1), number.FindAllString(want, -1), func(a, b string) bool {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return x == y || math.Abs(x-y) <= tolerance*math.Abs(y) || y == 0 && math.Abs(x) <= 1e-12
	})
}
