package display

import (
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/page"
)

// progressPause is the least time between two drawings of a bar.
const progressPause = 100 * time.Millisecond

// Progress counts from 0 to n-1, as range n does, and shows a bar with the time
// taken and the time left. A loop that ends early leaves the bar where it was.
// The loops inside another take turns in one bar.
//
//	for step := range display.Progress(1000) {
//		train(step)
//	}
func Progress(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		b := progressBar{total: max(n, 0)}
		start := time.Now()
		lane := takeLane(b)
		defer func() {
			b.taken = time.Since(start)
			b.ended = true
			lane.leave(b)
		}()
		for b.done < b.total && yield(b.done) {
			b.done++
			if taken := time.Since(start); taken-b.taken >= progressPause {
				b.taken = taken
				lane.show(b, true)
			}
		}
	}
}

// A track is the bars of one cell from when a loop starts until none is running.
type track struct {
	cell    *page.Page
	lanes   []*lane
	running int
}

// A lane is the place of one bar at a time.
type lane struct {
	track *track
	place *place // nil in a compiled program
	busy  bool
	last  progressBar
}

var (
	// tracksMu guards every track, and which lanes are busy.
	tracksMu    sync.Mutex
	latestTrack = &track{}
)

func takeLane(b progressBar) *lane {
	tracksMu.Lock()
	defer tracksMu.Unlock()
	if latestTrack.running == 0 || latestTrack.cell != page.Current() {
		latestTrack = &track{cell: page.Current()}
	}
	t := latestTrack
	t.running++
	for _, l := range t.lanes {
		if !l.busy {
			l.busy = true
			l.show(b, false)
			return l
		}
	}
	l := &lane{track: t, busy: true}
	t.lanes = append(t.lanes, l)
	if client := frontend.Current(); client != nil {
		l.place = newPlace(client, b.outputs(true))
	} else {
		fmt.Println(b)
	}
	return l
}

func (l *lane) show(b progressBar, now bool) {
	if l.place == nil {
		fmt.Println(b)
		return
	}
	l.place.replace(now, func() []frontend.Bundle { return b.outputs(true) })
}

// leave frees l for the next loop. When the last loop ends, Clear may remove the bars.
func (l *lane) leave(b progressBar) {
	tracksMu.Lock()
	defer tracksMu.Unlock()
	l.busy = false
	l.last = b
	l.track.running--
	if l.track.running > 0 || l.place == nil {
		l.show(b, false)
		return
	}
	for _, each := range l.track.lanes {
		each.place.replace(true, func() []frontend.Bundle { return each.last.outputs(false) })
	}
}

func (b progressBar) outputs(pinned bool) []frontend.Bundle {
	output := render.Value(b)
	output.Pinned = pinned
	return []frontend.Bundle{output}
}

type progressBar struct {
	done, total int
	taken       time.Duration
	ended       bool
}

func (b progressBar) fraction() float64 {
	if b.total == 0 {
		return 1
	}
	return float64(b.done) / float64(b.total)
}

func (b progressBar) caption() string {
	text := fmt.Sprintf("%d of %d in %v", b.done, b.total, b.taken.Round(progressPause))
	const longest = 1000 * time.Hour // keeps the estimate within a Duration
	switch left := float64(b.taken) * (1/b.fraction() - 1); {
	case b.done == b.total:
	case b.ended:
		text += ", stopped"
	case left < float64(longest):
		text += fmt.Sprintf(", %v left", (time.Duration(left) + time.Second - 1).Truncate(time.Second))
	}
	return text
}

func (b progressBar) String() string {
	const width = 20
	return fmt.Sprintf("[%-*s] %s", width, strings.Repeat("#", int(width*b.fraction())), b.caption())
}

// HTML uses plain boxes, which an untrusted notebook keeps.
func (b progressBar) HTML() string {
	return fmt.Sprintf(`<div style="display:flex;align-items:center;font-family:monospace">`+
		`<div style="width:300px;height:12px;margin-right:12px;background-color:rgba(128,128,128,0.25)">`+
		`<div style="width:%.1f%%;height:12px;background-color:#0072b2"></div></div><span>%s</span></div>`, 100*b.fraction(), b.caption())
}
