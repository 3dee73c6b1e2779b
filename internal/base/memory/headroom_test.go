package memory

import "testing"

func TestHeadroomShrinksToGosOwn(t *testing.T) {
	for _, c := range []struct {
		live, limit uint64
		want        int
	}{{headroom / 4, 8 << 30, 400}, {1 << 30, 8 << 30, 100}, {8 << 20, 128 << 20, 200}} {
		if got := percentFor(c.live, c.live, c.limit); got != c.want {
			t.Errorf("with %d bytes live under a limit of %d, the percentage is %d, want %d", c.live, c.limit, got, c.want)
		}
	}
}

func TestAHeapOfArraysDoesNotDouble(t *testing.T) {
	if got := percentFor(1<<30, 10<<20, 8<<30); got > 25 {
		t.Errorf("the percentage is %d", got)
	}
}
