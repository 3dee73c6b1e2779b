package vecmath

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// turnBits is how many bits of 2/π the largest float64 needs, and turnLead how many zeros come before them.
const (
	turnBits = 1280
	turnLead = 128
)

// twoOverPi has the bits of 2/π, by Machin's formula.
var twoOverPi = sync.OnceValue(func() []byte {
	const digits = turnBits + 64
	one := new(big.Int).Lsh(big.NewInt(1), digits)
	arccot := func(n, factor int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Mul(one, big.NewInt(factor*n))
		for k := int64(1); power.Sign() != 0; k += 2 {
			power.Quo(power, big.NewInt(-n*n))
			sum.Sub(sum, new(big.Int).Quo(power, big.NewInt(k)))
		}
		return sum
	}
	pi := new(big.Int).Sub(arccot(5, 16), arccot(239, 4))
	return new(big.Int).Quo(new(big.Int).Lsh(one, turnBits+1), pi).FillBytes(make([]byte, (turnLead+turnBits)/8))
})

// turnWord returns the 64 bits of 2/π that follow so many places after the point.
func turnWord(places int) uint64 {
	at := places + turnLead
	bytes := twoOverPi()[at/8:]
	return binary.BigEndian.Uint64(bytes)<<(at%8) | uint64(bytes[8])>>(8-at%8)
}

var halfPiParts = sync.OnceValue(func() []float64 { return halfPi.parts(false, 2) })

// reduceHuge writes a finite x of at least 1 as turns·π/2 + hi + lo, apart from whole circles.
func reduceHuge(x float64) (turns uint64, hi, lo float64) {
	fraction, exponent := math.Frexp(x)
	whole, first := uint64(math.Ldexp(fraction, 53)), exponent-53-2
	// The product has two bits before its point: earlier ones are whole circles.
	var words [3]uint64
	var carry uint64
	for i := 2; i >= 0; i-- {
		high, low := bits.Mul64(whole, turnWord(first+64*i))
		words[i], carry = bits.Add64(low, carry, 0)
		carry += high
	}
	top, bottom := words[0]<<2|words[1]>>62, words[1]<<2|words[2]>>62
	turns, sign := words[0]>>62, 1.0
	if top>>63 != 0 {
		turns, sign, top, bottom = turns+1, -1, ^top, ^bottom
	}
	zeros := bits.LeadingZeros64(top)
	top, bottom = top<<zeros|bottom>>(64-zeros), bottom<<zeros
	part := math.Ldexp(sign*float64(top>>11), -53-zeros)
	rest := math.Ldexp(sign*float64(top<<53|bottom>>11), -117-zeros)
	quarter := halfPiParts()
	hi = part * quarter[0]
	return turns, hi, math.FMA(part, quarter[0], -hi) + part*quarter[1] + rest*quarter[0]
}

// A split is a number and a small correction to it.
type split struct{ hi, lo float64 }

// hugeSincos is math.Sincos of a finite x of at least 1, with all its digits near the zeros, and some more.
func hugeSincos(x float64) (sin, cos split) {
	turns, r, lo := reduceHuge(x)
	square := float64(r * r)
	var ofSin, ofCos float64
	for n := 20.0; n > 2; n -= 2 {
		ofSin, ofCos = (1-ofSin)*square/(n*(n+1)), (1-ofCos)*square/(n*(n-1))
	}
	sin = split{r, lo*(1-square/2) - r*square/6*(1-ofSin)}
	cos.hi = 1 - square/2
	cos.lo = (1 - cos.hi - square/2) + (square/2*ofCos - math.FMA(r, r, -square)/2 - lo*r)
	for range turns % 4 {
		sin, cos = cos, split{-sin.hi, -sin.lo}
	}
	return sin, cos
}

// ofHuge returns the Rare of a function of the sine and cosine that is odd or even.
func ofHuge(odd bool, f func(sin, cos split) float64) func(x, _, _ float64) float64 {
	return func(x, _, _ float64) float64 {
		if math.IsInf(x, 0) || math.IsNaN(x) {
			return math.NaN()
		}
		y := f(hugeSincos(math.Abs(x)))
		if odd && x < 0 {
			return -y
		}
		return y
	}
}

func (s split) rounded() float64 { return s.hi + s.lo }

func (s split) over(d split) float64 {
	q := s.rounded() / d.rounded()
	return q + (math.FMA(-q, d.hi, s.hi)+math.FMA(-q, d.lo, s.lo))/d.rounded()
}
