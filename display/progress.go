package display

import (
	"fmt"
	"iter"
	"strings"
	"time"
)

// progressPause is the least time between two drawings of a bar.
const progressPause = 100 * time.Millisecond

// Progress counts from 0 to n-1, as range n does, and shows a bar with the time
// taken and the time left. A loop that ends early leaves the bar where it was.
//
//	for step := range display.Progress(1000) {
//		train(step)
//	}
func Progress(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		b, start := progressBar{total: max(n, 0)}, time.Now()
		out := Show(b)
		defer func() {
			b.taken, b.ended = time.Since(start), true
			out.Update(b)
		}()
		for b.done < b.total && yield(b.done) {
			b.done++
			if taken := time.Since(start); taken-b.taken >= progressPause {
				b.taken = taken
				out.Update(b)
			}
		}
	}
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
