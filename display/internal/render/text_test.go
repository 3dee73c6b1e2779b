package render

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
)

type celsius float64

func (c celsius) String() string { return fmt.Sprintf("%g°C", float64(c)) }

type reading struct {
	Inside  celsius
	outside celsius
	counts  map[int]any
	next    *reading
}

func TestTextIsFmtsWhereThereAreNoStrings(t *testing.T) {
	for _, v := range []any{
		nil, 1, uint8(2), 1e21, float32(0.1), 1 + 2i, complex64(0.1i), true, []byte{1, 2}, [0]int{}, []int(nil),
		celsius(3), []celsius{1, 2}, (*reading)(nil), (*big.Int)(nil), big.NewInt(7), time.Second, errors.New("no"),
		reading{1, 2, map[int]any{2: celsius(1), -1: nil}, nil}, &reading{}, &[]int{1},
		map[[2]float64]bool{{2, 1}: true, {1, 2}: false}, map[bool]int{true: 1, false: 0},
	} {
		if got, want := Text(v), fmt.Sprint(v); got != want {
			t.Errorf("a %T is %s, not %s", v, got, want)
		}
	}
}

func TestTextWhereFmtWouldMisleadOrCrash(t *testing.T) {
	ring := []any{1, nil}
	ring[1] = ring
	for _, c := range []struct {
		value any
		want  string
	}{
		{[]string{"a b", ""}, `["a b" ""]`},
		{strings.ToUpper, "func(string) string"},
		{ring, "[1 <cycle>]"},
	} {
		if got := Text(c.value); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestLongTextIsCutWithANotice(t *testing.T) {
	squares := map[int]int{}
	for i := range 50_000 {
		squares[i] = i * i
	}
	for _, v := range []any{squares, make([]float64, 1e6)} {
		if got, want := Text(v), fmt.Sprint(v)[:maxText]+"… (cut at 32 kB)"; got != want {
			t.Errorf("a long %T ends in %q", v, got[len(got)-50:])
		}
	}
}
