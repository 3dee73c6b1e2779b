package display

import (
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/page"
)

// shown keeps an Output from being shown again when it ends a cell.
type shown = render.Shown

// An Output is a place on the page where Show put a value.
type Output struct {
	shown
	place *place
}

// Show shows v now, as it would be shown at the end of a cell.
func Show(v any) *Output {
	draft := render.Prepare(v)
	if frontend.Current() == nil {
		printText(draft)
		return &Output{}
	}
	return &Output{shown{}, newPlace(frontend.Current(), draft.Outputs())}
}

// Update replaces what o shows with v. It also works from a later cell. In a
// loop it skips the frames that there is no time to draw, but never the last.
func (o *Output) Update(v any) {
	draft := render.Prepare(v)
	switch {
	case o.place == nil:
		printText(draft)
	case draft != nil:
		o.place.replace(draft.IsText(), func() []frontend.Bundle { return outputsOrFailure(draft) })
	}
}

func printText(draft render.Draft) {
	if draft != nil && frontend.Current() == nil {
		fmt.Println(draft.Text())
	}
}

// outputsOrFailure is for a goroutine that has no cell to fail.
func outputsOrFailure(draft render.Draft) (outputs []frontend.Bundle) {
	defer func() {
		if cause := recover(); cause != nil {
			outputs = []frontend.Bundle{frontend.Plain(fmt.Sprintf("%s\n(It could not be drawn: %v)", draft.Text(), cause))}
		}
	}()
	return draft.Outputs()
}

// Clear removes all that the running cell has shown or printed so far, but for progress bars
// that still run. The old outputs stay until the next one comes or the cell ends, so a loop does not flicker.
func Clear() {
	if client := frontend.Current(); client != nil {
		client.Clear(true)
	}
}

// A place is some outputs in a row that are replaced together.
type place struct {
	ids []string
	// asked numbers the replacements, so that a slow one never lands on a newer one.
	asked atomic.Int64
	mu    sync.Mutex
	sent  int64
}

func newPlace(client frontend.Frontend, outputs []frontend.Bundle) *place {
	p := &place{}
	for _, b := range outputs {
		id := rand.Text()
		p.ids = append(p.ids, id)
		client.Display(b, id)
	}
	return p
}

// fill replaces the outputs through update.
func (p *place) fill(update func(frontend.Bundle, string), outputs []frontend.Bundle) {
	if len(p.ids) == 0 {
		return
	}
	for i, b := range render.Into(len(p.ids), outputs) {
		update(b, p.ids[i])
	}
}

// replace shows what draw returns: now, or when there is time if nothing newer has come by then.
func (p *place) replace(now bool, draw func() []frontend.Bundle) {
	number := p.asked.Add(1)
	send := func() {
		outputs := draw()
		p.mu.Lock()
		defer p.mu.Unlock()
		if number > p.sent {
			p.sent = number
			p.fill(frontend.Current().Update, outputs)
		}
	}
	if now {
		send()
	} else {
		page.Current().Later(p, send)
	}
}
