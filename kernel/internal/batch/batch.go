// Package batch turns a cell's outputs into few enough messages, sent slowly
// enough, that a Jupyter server passes on every one.
package batch

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

const (
	// gatherTime is how long the text of a running cell waits for more to join it.
	gatherTime = 30 * time.Millisecond
	maxChunk   = 64 << 10
	// Past crowd messages in a window, outputs that a later one replaces are dropped.
	crowd = 1000
)

// An Output is the type and content of a message.
type Output struct {
	Kind    string
	Content map[string]any
}

type pending struct {
	Output
	// target is the name of a stream, or the display id of an update.
	target string
	text   []byte
}

// A Queue holds one cell's outputs until they may be sent. Adding to it never
// waits, so printing does not slow a cell.
type Queue struct {
	send func(Output)

	mu      sync.Mutex
	waiting []*pending
	budget  budget
	inflow  inflow
	armed   bool
}

// New returns a Queue that calls send with each output, in order.
func New(send func(Output)) *Queue { return &Queue{send: send} }

// Stream appends text to "stdout" or "stderr".
func (q *Queue) Stream(name, text string) {
	if text == "" {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inflow.add(len(text))
	piece := q.openStream(name)
	piece.text = append(piece.text, text...)
	q.sendLater()
}

// openStream returns the output that text of this stream joins. In a crowd,
// that gives up the order between the two streams, but never within one.
func (q *Queue) openStream(name string) *pending {
	for _, p := range slices.Backward(q.waiting) {
		if p.Kind == "stream" && p.target == name {
			return p
		}
		if p.Kind != "stream" || !q.crowded() {
			break
		}
	}
	piece := &pending{Output: Output{Kind: "stream"}, target: name}
	q.waiting = append(q.waiting, piece)
	return piece
}

// Display shows b, under an id if that is not "".
func (q *Queue) Display(b frontend.Bundle, id string) {
	q.add(&pending{Output: Output{"display_data", displayContent(b, id)}}, nil)
}

// Update replaces what was shown under id.
func (q *Queue) Update(b frontend.Bundle, id string) {
	update := &pending{Output: Output{"update_display_data", displayContent(b, id)}, target: id}
	q.add(update, func(p *pending) bool { return p.Kind == update.Kind && p.target == id })
}

// Clear removes the cell's outputs: at once, or when the next one comes.
func (q *Queue) Clear(wait bool) {
	// An update may be of a display in another cell, which stays.
	q.add(&pending{Output: Output{"clear_output", map[string]any{"wait": wait}}},
		func(p *pending) bool { return p.Kind != "update_display_data" })
}

// Content returns the part that every message with a bundle has.
func Content(b frontend.Bundle) map[string]any {
	content := map[string]any{"data": b.Data, "metadata": b.Metadata}
	if b.Data == nil {
		content["data"] = struct{}{}
	}
	if b.Metadata == nil {
		content["metadata"] = struct{}{}
	}
	return content
}

func displayContent(b frontend.Bundle, id string) map[string]any {
	content, transient := Content(b), map[string]string{}
	if id != "" {
		transient["display_id"] = id
	}
	content["transient"] = transient
	return content
}

func (q *Queue) add(p *pending, replaces func(*pending) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.crowded() {
		q.waiting = append(q.waiting, p)
		q.sendAllowed(q.runningAllowance())
		return
	}
	if replaces != nil {
		q.waiting = slices.DeleteFunc(q.waiting, replaces)
	}
	q.waiting = append(q.waiting, p)
	q.sendLater()
}

func (q *Queue) crowded() bool { return q.budget.messages()+len(q.waiting) > crowd }

// Drain returns when all is sent. If ctx ends, which is an interrupt, it sends only the last outputs.
func (q *Queue) Drain(ctx context.Context) {
	q.Await(ctx)
	if ctx.Err() == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dropBacklog()
	for len(q.waiting) > 0 {
		q.budget = budget{}
		q.sendAllowed(windowBytes)
	}
}

// Await sends at the full pace, until all is sent or ctx ends.
func (q *Queue) Await(ctx context.Context) {
	for ctx.Err() == nil {
		q.mu.Lock()
		q.sendAllowed(windowBytes)
		empty := len(q.waiting) == 0
		q.mu.Unlock()
		if empty {
			return
		}
		select {
		case <-time.After(gatherTime):
		case <-ctx.Done():
		}
	}
}

// runningAllowance is the pace of a cell that has not ended. One that floods may never end, and
// a page that has been sent more than it can draw goes on drawing long after Stop.
func (q *Queue) runningAllowance() int {
	if q.inflow.floods() || q.inflow.waiting > windowBytes {
		return floodBytes
	}
	return windowBytes
}

func (q *Queue) sendLater() {
	if q.armed {
		return
	}
	q.armed = true
	time.AfterFunc(gatherTime, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.armed = false
		q.sendAllowed(q.runningAllowance())
	})
}

// sendAllowed sends what it may with so many bytes of text to a window, and arranges for the rest.
func (q *Queue) sendAllowed(allowance int) {
	for len(q.waiting) > 0 {
		next := q.waiting[0]
		chunk := firstChunk(next.text)
		if !q.budget.spend(chunk, allowance) {
			q.sendLater()
			return
		}
		if next.Kind == "stream" {
			next.Content = map[string]any{"name": next.target, "text": string(chunk)}
		}
		q.send(next.Output)
		q.inflow.waiting -= len(chunk)
		if next.text = next.text[len(chunk):]; len(next.text) == 0 {
			q.waiting[0] = nil
			q.waiting = q.waiting[1:]
		}
	}
}

func firstChunk(text []byte) []byte {
	if len(text) <= maxChunk {
		return text
	}
	end := maxChunk
	for end > maxChunk-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
