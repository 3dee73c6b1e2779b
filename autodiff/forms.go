package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
)

// Must turns a function that can fail into one that can be differentiated. It panics with the error, if there is one.
//
//	Grad(Must(simulate))(p)
func Must[X, Y any](f func(X) (Y, error)) func(X) Y {
	g := transform.FuncOf("Must", f)
	return func(x X) Y {
		results := g.Call(erased.Of(x))
		if err := erased.As[error](results[1]); err != nil {
			panic(err)
		}
		return erased.As[Y](results[0])
	}
}

// Returning turns a function that writes its n results to dst, as gonum's do, into one that returns them.
// Each call has a new dst, of zeros.
//
//	Jacobian(Returning(2, func(dst, x []float64) { dst[0], dst[1] = x[0]*x[1], x[1] }))
func Returning(n int, f func(dst, x []float64)) func([]float64) []float64 {
	return transform.Returning(n, f)
}
