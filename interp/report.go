package interp

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

const (
	maxErrors = 10
	// maxContext is how many characters of a line are shown on each side of a position.
	maxContext = 100
	// maxMessage keeps a panic with a huge value from filling the page.
	maxMessage = 10_000
)

// report describes why a cell failed: what happened, where, and what to do.
func (s *Session) report(err error) *frontend.Error {
	var r frontend.Error
	if list, ok := errors.AsType[source.Errors](err); ok {
		r.Name, r.Lines = "compile error", s.compileErrors(list)
	} else if failure, ok := errors.AsType[*vm.Failure](err); ok {
		r.Name, r.Lines = failure.Kind, s.traceback(failure)
	} else {
		r.Name, r.Lines = vm.Mistaken, append([]string{err.Error()}, lines(vm.AdviceOf(err))...)
	}
	r.Message, _, _ = strings.Cut(r.Lines[0], "\n")
	return &r
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (s *Session) compileErrors(list source.Errors) (report []string) {
	list = s.withoutRepeats(list)
	for _, e := range list[:min(len(list), maxErrors)] {
		report = append(append(report, s.excerpt(host.Site(e.Pos), e.Message)...), lines(e.Advice)...)
	}
	if len(list) > maxErrors {
		report = append(report, fmt.Sprintf("and %d more errors", len(list)-maxErrors))
	}
	return report
}

// withoutRepeats keeps the first of the errors that say the same, and adds the lines of the others.
func (s *Session) withoutRepeats(list source.Errors) (distinct source.Errors) {
	linesOf := map[string][]string{}
	for _, e := range list {
		seen, isRepeat := linesOf[e.Message]
		if !isRepeat {
			distinct = append(distinct, e)
		}
		if len(seen) > maxErrors {
			continue
		}
		at, _ := s.sources.Locate(e.Pos)
		if line := fmt.Sprint(at.Cell, ":", at.LineNumber()); !slices.Contains(seen, line) {
			linesOf[e.Message] = append(seen, line)
		}
	}
	for i, e := range distinct {
		if others := linesOf[e.Message][1:]; len(others) > 0 {
			distinct[i].Advice = "The same goes for " + strings.Join(others, ", ") + ".\n" + e.Advice
		}
	}
	return distinct
}

func (s *Session) traceback(f *vm.Failure) []string {
	message := f.Message
	if f.Kind == vm.Panicked {
		message = "panic: " + message
	}
	if len(f.Stack) == 0 {
		return append(s.excerpt(0, message), lines(f.Advice)...)
	}
	var report []string
	for i, call := range f.Stack {
		if i > 0 {
			message = "called from here"
			if call.Function != "" {
				message += ", in " + call.Function
			}
		}
		if call.Site == 0 {
			report = append(report, fmt.Sprintf("… %d more calls …", call.Count))
			continue
		}
		if report = append(report, s.excerpt(call.Site, message)...); call.Count > 1 {
			report = append(report, fmt.Sprintf("… %d more calls from that line …", call.Count-1))
		}
	}
	return append(report, lines(f.Advice)...)
}

func (s *Session) locate(at host.Site) (source.Position, bool) {
	return s.sources.Locate(token.Pos(at))
}

// excerpt returns a message at its position, then the source line and a caret.
func (s *Session) excerpt(at host.Site, message string) []string {
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + " …"
	}
	p, ok := s.locate(at)
	if !ok {
		return []string{message}
	}
	before, after := p.Line()
	before = strings.ReplaceAll(strings.TrimLeft(before, " \t"), "\t", " ")
	if runes := []rune(before); len(runes) > maxContext {
		before = "…" + string(runes[len(runes)-maxContext:])
	}
	if runes := []rune(after); len(runes) > maxContext {
		after = string(runes[:maxContext]) + "…"
	}
	const indent = "    "
	return []string{p.String() + ": " + message, indent + before + after, indent + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"}
}

// tell shows lines on the latest cell's standard error.
func (s *Session) tell(lines []string) {
	frontend.Current().Stream("stderr", strings.Join(lines, "\n")+"\n")
}
