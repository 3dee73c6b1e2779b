// Package oracletest has results of JAX and mpmath, for the tests of every device.
package oracletest

import (
	"embed"
	"encoding/json"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

// T is short for a tensor.
type T = tensor.Tensor

//go:embed testdata/*.jsonl
var files embed.FS

func read[Row any](t *testing.T, name string, count int) (rows []Row) {
	file, err := files.Open("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	if len(rows) != count {
		t.Fatalf("%s has %d rows, want %d", name, len(rows), count)
	}
	return rows
}

// A Series has the coefficients of a function of package math at X along V.
type Series struct {
	Func         string
	X, V, Coeffs []float64
}

// AllSeries returns mpmath's.
func AllSeries(t *testing.T) []Series { return read[Series](t, "taylor.jsonl", 55) }

// Apply is the function, of a vector of its arguments.
func (s Series) Apply(x T) T { return mathFunctions[s.Func](x) }

// OfPair makes a function of two operands one of a vector.
func OfPair(f func(a, b any) T) func(T) T { return func(x T) T { return f(x.Index(0), x.Index(1)) } }

var mathFunctions = map[string]func(T) T{
	"Exp": tensor.Exp, "Exp2": tensor.Exp2, "Expm1": tensor.Expm1, "Log": tensor.Log, "Log2": tensor.Log2, "Log10": tensor.Log10,
	"Log1p": tensor.Log1p, "Sqrt": tensor.Sqrt, "Cbrt": tensor.Cbrt, "Sin": tensor.Sin, "Cos": tensor.Cos, "Tan": tensor.Tan,
	"Sinh": tensor.Sinh, "Cosh": tensor.Cosh, "Tanh": tensor.Tanh, "Asin": tensor.Asin, "Acos": tensor.Acos, "Atan": tensor.Atan,
	"Asinh": tensor.Asinh, "Acosh": tensor.Acosh, "Atanh": tensor.Atanh, "Erf": tensor.Erf, "Erfc": tensor.Erfc,
	"Gamma": tensor.Gamma, "Lgamma": tensor.Lgamma, "Abs": tensor.Abs,
	"Pow": OfPair(tensor.Pow), "Atan2": OfPair(tensor.Atan2), "Hypot": OfPair(tensor.Hypot), "Div": OfPair(tensor.Div),
}

// A Bessel has the coefficients at X of the function of a Kind, "J" or "Y", and order N.
type Bessel struct {
	Kind   string
	N      int
	X      float64
	Coeffs []float64
}

// AllBessel returns mpmath's, to order 24.
func AllBessel(t *testing.T) []Bessel { return read[Bessel](t, "bessel.jsonl", 40) }
