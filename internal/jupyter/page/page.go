// Package page keeps a running cell's outputs steady: it clears them without a
// flicker, keeps progress bars through that, and skips frames that nobody would see.
package page

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A Page is the frontend of one cell. It stands before the client's.
type Page struct {
	// Source is the text of the cell.
	Source string
	client frontend.Frontend
	// catchUp returns when all that was printed so far has reached the page.
	catchUp func()
	frames  pacer

	mu sync.Mutex
	// clearing means that the outputs go when the next one comes.
	clearing bool
	ended    bool
	pinned   []output
	capture  *capture
}

type output struct {
	frontend.Bundle
	id string
}

var current atomic.Pointer[Page]

// Current returns the page of the latest cell, or nil in a compiled program.
func Current() *Page { return current.Load() }

// Open returns the page of a cell that starts, and makes it the current one.
func Open(source string, client frontend.Frontend, catchUp func()) *Page {
	p := &Page{Source: source, client: client, catchUp: catchUp}
	current.Store(p)
	return p
}

// End sends what is still owed to the client. Once ctx ends, it does not wait for every frame.
func (p *Page) End(ctx context.Context) {
	p.frames.flush(ctx)
	p.catchUp()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	p.pinned = nil
	p.capture = nil
	if p.clearing {
		p.clearing = false
		p.client.Clear(false)
	}
}

// settle carries out a Clear that has waited for the next output.
func (p *Page) settle() {
	if !p.clearing {
		return
	}
	p.clearing = false
	p.client.Clear(true)
	for _, kept := range p.pinned {
		p.client.Display(kept.Bundle, kept.id)
	}
}

// Stream implements frontend.Frontend.
func (p *Page) Stream(name, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.capture != nil {
		p.capture.print(text)
	} else if text != "" {
		p.settle()
		p.client.Stream(name, text)
	}
}

// Display implements frontend.Frontend.
func (p *Page) Display(b frontend.Bundle, id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.capture != nil {
		p.capture.show(b, id)
		return
	}
	p.settle()
	if b.Pinned {
		p.pinned = append(p.pinned, output{b, id})
	}
	p.client.Display(b, id)
}

// Update implements frontend.Frontend.
func (p *Page) Update(b frontend.Bundle, id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.capture != nil && p.capture.update(b, id) {
		return
	}
	switch i := slices.IndexFunc(p.pinned, func(kept output) bool { return kept.id == id }); {
	case i < 0:
	case b.Pinned:
		p.pinned[i].Bundle = b
	default:
		p.settle() // a Clear from before now must still spare it
		p.pinned = slices.Delete(p.pinned, i, i+1)
	}
	p.client.Update(b, id)
}

// Clear removes the outputs that are not pinned. With wait, that is when the next one comes or the cell ends.
func (p *Page) Clear(wait bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.capture != nil:
		*p.capture = capture{}
	case wait && !p.ended:
		p.clearing = true
	default:
		p.clearing = false
		p.pinned = nil
		p.client.Clear(false)
	}
}

// Input implements frontend.Frontend.
func (p *Page) Input(ctx context.Context, prompt string) (string, error) {
	p.mu.Lock()
	p.settle()
	p.mu.Unlock()
	return p.client.Input(ctx, prompt)
}
