package array

const (
	// tileSize is how many elements a pass loads, stores and folds at a time.
	tileSize = 1024
	// blockRows is how many rows a fold takes one after another. It takes a tile of single elements.
	blockRows = 32
	// taskNanoseconds is about how long one task of a pass should be.
	taskNanoseconds = 10_000
)

// A tiling divides a pass into tasks. Each has whole blocks of the elements
// that are folded together, so that no two tasks write one partial result.
type tiling struct {
	Lanes
	rows, blocks  int // in a block, and along the folded axis
	blocksPerTask int
	columns       int // how many tasks share a block of long rows
	tasks         int
	// tile is the length of a tile, where that has no bearing on a result. It has whole rows of a grid.
	tile      int
	alongRows bool // it folds, and Inner is 1
}

// divide makes tasks of about so many elements.
func (p *Pass) divide(elements int) {
	t := &p.tiling
	t.Lanes, t.rows, t.columns = p.Lanes, blockRows, 1
	grain := 64
	if p.grid != nil {
		grain = p.grid.Length
	}
	t.tile = tileSize / grain * grain
	switch {
	case len(p.Folds) == 0:
		t.Lanes, t.rows = Lanes{1, p.Size, 1}, roundUp(elements, grain)
		if t.rows > t.tile {
			t.rows = roundUp(elements, t.tile)
		}
	case t.Inner == 1:
		t.rows, t.alongRows = tileSize, true
	case t.Inner > 2*tileSize:
		t.columns = ceil(t.Inner, t.tile)
	}
	t.blocks = ceil(t.N, t.rows)
	if t.blocksPerTask = 1; t.columns == 1 {
		t.blocksPerTask = max(elements/(min(t.rows, t.N)*t.Inner), 1)
	}
	t.tasks = ceil(t.Outer*t.blocks, t.blocksPerTask) * t.columns
}

func ceil(n, d int) int    { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceil(n, d) * d }

func (t *tiling) startOf(block int) int {
	return (block/t.blocks*t.N + block%t.blocks*t.rows) * t.Inner
}

// eachTile visits the tiles of a task in order. Along rows, a tile lies in one row or has whole rows.
func (t *tiling) eachTile(task int, visit func(lo, n int)) {
	first := task / t.columns * t.blocksPerTask
	lo, hi := t.startOf(first), t.startOf(min(first+t.blocksPerTask, t.Outer*t.blocks))
	if t.columns > 1 {
		for column := task % t.columns * t.tile; lo < hi; lo += t.Inner {
			visit(lo+column, min(t.tile, t.Inner-column))
		}
		return
	}
	for lo < hi {
		n := t.tile
		if t.alongRows && t.N > tileSize {
			n = min(tileSize, t.N-lo%t.N)
		} else if t.alongRows {
			n = tileSize - tileSize%t.N
		}
		visit(lo, min(n, hi-lo))
		lo += n
	}
}
