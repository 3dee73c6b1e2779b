package page

import (
	"context"
	"slices"
	"sync"
	"time"
)

// leastPause is the time between two frames that are quick to draw.
const leastPause = 40 * time.Millisecond

// A pacer draws frames on a goroutine of its own, for at most half of the time.
type pacer struct {
	// drawing is held while a frame is drawn.
	drawing sync.Mutex

	mu      sync.Mutex
	waiting []frame
	running bool
}

type frame struct {
	key  any
	draw func()
}

// Later has draw called soon on another goroutine, and at the latest when the cell
// ends. If Later is called with the same key before that, only the newer draw is called.
func (p *Page) Later(key any, draw func()) { p.frames.add(frame{key, draw}) }

func (p *pacer) add(f frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.waiting, func(w frame) bool { return w.key == f.key }); i >= 0 {
		p.waiting[i] = f
		return
	}
	p.waiting = append(p.waiting, f)
	if !p.running {
		p.running = true
		go p.run()
	}
}

func (p *pacer) run() {
	for {
		start := time.Now()
		for range p.count() {
			p.drawNext()
		}
		time.Sleep(max(leastPause, time.Since(start)))
		if p.stopIfIdle() {
			return
		}
	}
}

func (p *pacer) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting)
}

func (p *pacer) stopIfIdle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = len(p.waiting) > 0
	return !p.running
}

// drawNext waits for the frame that is being drawn, and then draws the oldest that waits, if any.
func (p *pacer) drawNext() {
	p.drawing.Lock()
	defer p.drawing.Unlock()
	p.mu.Lock()
	if len(p.waiting) == 0 {
		p.mu.Unlock()
		return
	}
	next := p.waiting[0]
	p.waiting = slices.Delete(p.waiting, 0, 1)
	p.mu.Unlock()
	next.draw()
}

// flush draws the frames that wait now, or only the first of them once ctx ends.
func (p *pacer) flush(ctx context.Context) {
	for range max(1, p.count()) {
		p.drawNext()
		if ctx.Err() != nil {
			return
		}
	}
}
