// Package script is an evaluator for tests, so that they can make any output
// and any failure happen. Each line of a cell is a verb and its argument.
package script

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// An Evaluator runs scripts. It knows one name, "known".
type Evaluator struct{}

// Execute runs the lines of a cell until one gives a value or an error.
func (Evaluator) Execute(ctx context.Context, cell frontend.Cell, out frontend.Frontend) (*frontend.Bundle, error) {
	for line := range strings.Lines(cell.Source) {
		verb, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch verb {
		case "value":
			return new(text(argument)), nil
		case "wait":
			<-ctx.Done()
			return nil, &frontend.Error{Name: "interrupt", Message: "interrupted"}
		case "input":
			answer, err := out.Input(ctx, argument)
			if err != nil {
				return nil, err
			}
			return new(text(answer)), nil
		case "panic":
			panic(argument)
		case "crash":
			raceOnMap()
		default:
			if !emit(out, verb, argument) {
				return nil, &frontend.Error{Name: verb, Message: argument, Lines: []string{verb, argument}}
			}
		}
	}
	return nil, nil
}

func emit(out frontend.Frontend, verb, argument string) bool {
	count, _ := strconv.Atoi(argument)
	switch verb {
	case "stdout", "stderr":
		out.Stream(verb, argument+"\n")
	case "lines":
		for i := range count {
			out.Stream("stdout", strconv.Itoa(i)+"\n")
		}
	case "megabytes":
		for range count {
			out.Stream("stdout", strings.Repeat("é", 500_000))
		}
	case "later":
		time.AfterFunc(time.Millisecond, func() { out.Stream("stdout", argument) })
	case "display":
		out.Display(text(argument), "id")
	case "update":
		out.Update(text(argument), "id")
	case "picture":
		out.Display(frontend.Bundle{Data: map[string]any{"image/png": []byte("png"), "application/json": []int{1}}}, "")
	case "unencodable":
		out.Display(frontend.Bundle{Data: map[string]any{"application/json": math.NaN()}}, "")
	case "clear":
		out.Clear(argument == "wait")
	default:
		return false
	}
	return true
}

func text(plain string) frontend.Bundle {
	return frontend.Bundle{Data: map[string]any{"text/plain": plain}}
}

func raceOnMap() {
	shared := map[int]int{}
	write := func() {
		for i := 0; ; i++ {
			shared[i%1000] = i
		}
	}
	go write()
	write()
}

// Complete offers to replace the word before offset with itself in brackets.
func (Evaluator) Complete(source string, offset int) frontend.Completion {
	start := strings.LastIndex(source[:offset], " ") + 1
	match := frontend.Match{Text: fmt.Sprintf("[%s]", source[start:offset]), Kind: "variable"}
	return frontend.Completion{Start: start, End: offset, Matches: []frontend.Match{match}}
}

// Inspect describes "known", if that is what ends at offset.
func (Evaluator) Inspect(source string, offset int) (string, bool) {
	return "all about it", strings.HasSuffix(source[:offset], "known")
}

// IsComplete waits for more after an opening brace.
func (Evaluator) IsComplete(source string) (frontend.Completeness, string) {
	if strings.HasSuffix(source, "{") {
		return frontend.Incomplete, "\t"
	}
	return frontend.Complete, ""
}
