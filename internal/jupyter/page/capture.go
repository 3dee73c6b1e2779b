package page

import (
	"context"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A capture keeps no more than these, since its function may never end.
const (
	maxCapturedText    = 32 << 10
	maxCapturedOutputs = 50
)

// A capture holds outputs in place of the client.
type capture struct {
	outputs []output
	// printed is the text since the last of the outputs.
	printed []byte
	length  int
	isCut   bool
}

// Capture calls f, and keeps all that is printed or shown meanwhile from the client.
// It passes that to done, also if f fails.
func (p *Page) Capture(f func(), done func([]frontend.Bundle)) {
	p.catchUp()
	outer := p.swapCapture(&capture{})
	defer func() {
		p.frames.flush(context.Background())
		p.catchUp()
		done(p.swapCapture(outer).bundles())
	}()
	f()
}

func (p *Page) swapCapture(next *capture) *capture {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.capture
	if !p.ended {
		p.capture = next
	}
	return last
}

func (c *capture) print(text string) {
	kept := text[:min(len(text), maxCapturedText-c.length)]
	c.isCut = c.isCut || len(kept) < len(text)
	c.length += len(kept)
	c.printed = append(c.printed, kept...)
}

func (c *capture) endText() {
	if len(c.printed) > 0 {
		text := strings.ToValidUTF8(strings.TrimSuffix(string(c.printed), "\n"), "")
		c.outputs = append(c.outputs, output{Bundle: frontend.Plain(text)})
		c.printed = nil
	}
}

func (c *capture) show(b frontend.Bundle, id string) {
	if len(c.outputs) >= maxCapturedOutputs {
		c.isCut = true
		return
	}
	if len(b.Comms) > 0 { // nobody would open them
		text, _ := b.Data["text/plain"].(string)
		b = frontend.Plain(text)
	}
	b.Pinned = false
	c.endText()
	c.outputs = append(c.outputs, output{b, id})
}

// update reports whether the output is one of c's.
func (c *capture) update(b frontend.Bundle, id string) bool {
	i := slices.IndexFunc(c.outputs, func(o output) bool { return o.id == id })
	if i >= 0 {
		b.Pinned = false
		c.outputs[i].Bundle = b
	}
	return i >= 0
}

func (c *capture) bundles() (bundles []frontend.Bundle) {
	if c == nil { // the cell has ended
		return nil
	}
	c.endText()
	for _, o := range c.outputs {
		bundles = append(bundles, o.Bundle)
	}
	if c.isCut {
		bundles = append(bundles, frontend.Plain("(The rest of what was printed and shown is left out.)"))
	}
	return bundles
}
