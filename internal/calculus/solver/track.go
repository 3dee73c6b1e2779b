package solver

import (
	"sort"

	"github.com/nabla-go/nabla/internal/calculus/method/ivp"
)

// trackBytes is how much of a solution is kept for a reverse sweep. The rest is made again from checkpoints.
var trackBytes = 32 << 20

// A track holds the steps of a solution in chunks. Each chunk has its first state, and its steps if there was room.
type track struct {
	room   *int // in bytes, which tracks may share
	chunks []chunk
	count  int // of the steps in the last chunk
}

type chunk struct {
	from, to float64
	start    []float64
	steps    []ivp.Dense
	dropped  bool
}

func (t *track) add(step *ivp.Dense) {
	// Chunks grow with their number, so that the checkpoints and one chunk both take about the root of the whole.
	if len(t.chunks) == 0 || t.count >= max(32, len(t.chunks)/4) {
		start := make([]float64, step.Size())
		step.At(step.From, start)
		t.chunks, t.count = append(t.chunks, chunk{from: step.From, start: start}), 0
	}
	c := &t.chunks[len(t.chunks)-1]
	c.to = step.From + step.Length
	t.count++
	if c.dropped = c.dropped || *t.room < step.Bytes(); c.dropped {
		c.steps = nil
		return
	}
	*t.room -= step.Bytes()
	c.steps = append(c.steps, step.Clone())
}

// A reader gives the states of a track, at times that mostly fall.
type reader struct {
	*track
	// redo solves from a state again, and adds each step.
	redo func(from, to float64, y []float64, add func(*ivp.Dense))
	// redone has the steps of the chunks that were last made again, since a step may straddle two.
	redone [2]struct {
		chunk *chunk
		steps []ivp.Dense
	}
	step *ivp.Dense // the last one used
}

func (r *reader) at(instant ivp.Instant, dst []float64) {
	s := instant.Rounded
	if r.step == nil || s < r.step.From || s > r.step.From+r.step.Length {
		steps := r.stepsOf(&r.chunks[sort.Search(len(r.chunks)-1, func(i int) bool { return s < r.chunks[i+1].from })])
		r.step = &steps[sort.Search(len(steps)-1, func(i int) bool { return s < steps[i+1].From })]
	}
	r.step.Exactly(instant, dst)
}

func (r *reader) stepsOf(c *chunk) []ivp.Dense {
	if !c.dropped {
		return c.steps
	}
	if r.redone[0].chunk != c {
		r.redone[0], r.redone[1] = r.redone[1], r.redone[0]
	}
	if latest := &r.redone[0]; latest.chunk != c {
		latest.chunk, latest.steps = c, nil
		r.redo(c.from, c.to, c.start, func(step *ivp.Dense) { latest.steps = append(latest.steps, step.Clone()) })
	}
	return r.redone[0].steps
}
