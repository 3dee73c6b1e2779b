// Package flood cuts a cell's output off at a limit, so that a stray loop
// cannot fill the memory of a browser or make a notebook too large to open.
package flood

import (
	"encoding/json"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// The limits on what a cell shows at one time.
const (
	maxText         = 10_000_000
	maxDisplays     = 5_000
	maxDisplayBytes = 100_000_000
)

// Limit returns a frontend that passes one cell's outputs to out until they
// reach a limit, and then says so once. Clearing the outputs starts the count
// again, and updates, which replace an output, do not count.
func Limit(out frontend.Frontend) frontend.Frontend { return &limiter{Frontend: out} }

type limiter struct {
	frontend.Frontend
	mu    sync.Mutex
	shown tally
}

type tally struct {
	text, displays, displayBytes int
	textCut, displaysCut         bool
}

func (l *limiter) Stream(name, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := maxText - l.shown.text
	switch {
	case l.shown.textCut:
	case len(text) <= room:
		l.shown.text += len(text)
		l.Frontend.Stream(name, text)
	default:
		for room > 0 && !utf8.RuneStart(text[room]) {
			room--
		}
		l.shown.textCut = true
		l.Frontend.Stream(name, text[:room])
		l.notify(fmt.Sprintf("%d MB of text", maxText/1_000_000))
	}
}

func (l *limiter) Display(b frontend.Bundle, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shown.displaysCut {
		return
	}
	l.shown.displays++
	l.shown.displayBytes += size(b)
	if l.shown.displays > maxDisplays || l.shown.displayBytes > maxDisplayBytes {
		l.shown.displaysCut = true
		l.notify(fmt.Sprintf("%d displays or %d MB of them", maxDisplays, maxDisplayBytes/1_000_000))
		return
	}
	l.Frontend.Display(b, id)
}

func (l *limiter) Clear(wait bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shown = tally{}
	l.Frontend.Clear(wait)
}

func (l *limiter) notify(limit string) {
	l.Frontend.Stream("stderr", "\nOutput cut: this cell reached the limit of "+limit+", and the rest is not shown. It runs on until it ends or you interrupt it.\n")
}

func size(b frontend.Bundle) int {
	total := 0
	for _, value := range b.Data {
		switch value := value.(type) {
		case string:
			total += len(value)
		case []byte:
			total += len(value)
		default:
			text, _ := json.Marshal(value) // the frontend reports a value that has no JSON form
			total += len(text)
		}
	}
	return total
}
