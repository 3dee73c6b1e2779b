package autodiff_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/oracletest"
	"github.com/nabla-go/nabla/tensor"
)

// besselForms returns each way to call the function of a row.
func besselForms(row oracletest.Bessel) []func(T) T {
	general, own := tensor.Jn, []func(T) T{tensor.J0, tensor.J1}
	if row.Kind == "Y" {
		general, own = tensor.Yn, []func(T) T{tensor.Y0, tensor.Y1}
	}
	forms := []func(T) T{func(x T) T { return general(row.N, x) }}
	if row.N == 0 || row.N == 1 {
		forms = append(forms, own[row.N])
	}
	return forms
}

func TestBesselFunctionsAgreeWithMpmath(t *testing.T) {
	for _, row := range oracletest.AllBessel(t) {
		name := fmt.Sprintf("%s%d(%v)", row.Kind, row.N, row.X)
		check := func(what string, k int, got float64) {
			if want := row.Coeffs[k]; !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
				t.Errorf("%s: coefficient %d by %s is %v, want %v", name, k, what, got, want)
			}
		}
		for _, f := range besselForms(row) {
			for k, got := range autodiff.Taylor(f, of(row.X), of(1.0), len(row.Coeffs)-1).Coeffs.Float64s() {
				check("Taylor", k, got)
			}
			for k := 1; k <= 4; k++ {
				f = autodiff.Grad(f)
				check("Grad", k, f(of(row.X)).Float64()/math.Gamma(float64(k+1)))
			}
		}
	}
}

func TestBesselSeriesOutlastTheOverflowOfHighOrders(t *testing.T) {
	got := autodiff.Taylor(tensor.Y0, of(1.0), of(1.0), 300).Coeffs.Index(300)
	near(t, "coefficient 300 of Y0(1)", got, -0.0021220539999223962, 1e-13)
}

func TestBesselFunctionsRefuseBadInput(t *testing.T) {
	refused(t, func() { tensor.Jn(math.MaxInt, of(1.0)) }, "Jn", "limit")
	refused(t, func() { tensor.Y0(of(1i)) }, "Y0", "complex128")
	equal(t, "the slope of Y1 below 0", autodiff.Grad(tensor.Y1)(of(-1.0)), nan)
}
