package limit

import (
	"fmt"
	"math"
)

// MaxOrder is the highest order of a Laurent series, and of a pole.
const MaxOrder = 500

// A Laurent is a series in whole powers of t. At either infinity, t is 1/x.
type Laurent struct {
	// Lowest is the power of the first coefficient, and never above 0.
	Lowest int
	// Coeffs has NaN for what rounding has spoilt.
	Coeffs []float64
	// Ignored is the largest coefficient that was counted as 0.
	Ignored float64
	// Trusted is how many coefficients there are up to the last that is known not to be 0,
	// if there are doubtful ones after it. Otherwise it is 0.
	Trusted int
}

// Laurent returns the coefficients of an expansion to at least that order.
func (e Expansion) Laurent(order int) (l Laurent, failure *Failure) {
	reliable := e.Significant().Terms
	largest := 0.0
	for _, term := range reliable {
		power, isPlain := term.Power()
		switch {
		case len(term.Exponent) > 0:
			return l, &Failure{Refused, "it has an essential singularity there"}
		case !isPlain:
			return l, &Failure{Refused, "it has a logarithm there"}
		case power != math.Trunc(power):
			return l, &Failure{Refused, fmt.Sprintf("it has a term with the power %.4g there", power)}
		case power < -MaxOrder:
			return l, &Failure{Refused, fmt.Sprintf("its pole has an order above %d", MaxOrder)}
		}
		l.Lowest = min(l.Lowest, int(power))
		if term.Error <= MostDoubt*math.Abs(term.Value) {
			largest = max(largest, math.Abs(term.Value))
		}
	}
	l.Coeffs = make([]float64, order-l.Lowest+1)
	known := 0
	for _, term := range e.Terms {
		power, isPlain := term.Power()
		if !isPlain || power != math.Trunc(power) || power < float64(l.Lowest) || power > float64(order) {
			continue
		}
		k := int(power) - l.Lowest
		switch {
		case len(reliable) > 0 && !(term.Error <= MostDoubt*largest):
			l.Coeffs[k], l.Trusted = math.NaN(), known
		case term.IsZero():
			l.Ignored, l.Trusted = max(l.Ignored, math.Abs(term.Value)), known
		case math.IsInf(e.Point, -1) && int(power)%2 != 0:
			l.Coeffs[k], known, l.Trusted = -term.Value, k+1, 0
		default:
			l.Coeffs[k], known, l.Trusted = term.Value, k+1, 0
		}
	}
	return l, nil
}
