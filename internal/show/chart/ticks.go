package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*decade >= step {
			return factor * decade
		}
	}
	return 10 * decade
}

func label(x float64, digits int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x+0, 'g', digits, 64), 64)
	if size := math.Abs(x); size == 0 || size >= 1e-3 && size < 1e6 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(x, 'e', -1, 64))
}

func multiples(from, to, step float64) (ticks []plot.Tick) {
	for first, i := math.Ceil(from/step-1e-9), 0.0; i < 20 && (first+i)*step <= to+step*1e-9; i++ {
		x := (first + i) * step
		ticks = append(ticks, plot.Tick{Value: min(max(x, from), to), Label: label(x, 15)})
	}
	return ticks
}

func roundTicks(from, to float64) []plot.Tick { return multiples(from, to, roundStep(to/8-from/8)) }

func wholeTicks(from, to float64) []plot.Tick {
	return multiples(from, to, max(1, roundStep(to/10-from/10)))
}

func decadeTicks(from, to float64) (ticks []plot.Tick) {
	if to < 5*from {
		return roundTicks(from, to)
	}
	low, high := math.Log10(from), math.Log10(to)
	step, factors := max(1, roundStep((high-low)/9)), []float64{1}
	if high-low < 2 {
		factors = []float64{1, 2, 5}
	}
	for power := step * math.Floor(low/step); power <= high+1e-9; power += step {
		for _, factor := range factors {
			if x := factor * math.Pow(10, power); x >= from*(1-1e-9) && x <= to*(1+1e-9) {
				ticks = append(ticks, plot.Tick{Value: min(max(x, from), to), Label: label(x, 6)})
			}
		}
	}
	return ticks
}
