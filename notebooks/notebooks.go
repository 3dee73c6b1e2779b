// Package notebooks holds the course that comes with nabla.
package notebooks

// These renew the saved outputs.
//go:generate go run .. run 01-tour.ipynb -o 01-tour.ipynb
//go:generate go run .. run 02-finite-differences.ipynb -o 02-finite-differences.ipynb
//go:generate go run .. run 03-forward-mode.ipynb -o 03-forward-mode.ipynb
//go:generate go run .. run 04-reverse-mode.ipynb -o 04-reverse-mode.ipynb
//go:generate go run .. run 05-newton.ipynb -o 05-newton.ipynb
//go:generate go run .. run 06-taylor-series.ipynb -o 06-taylor-series.ipynb
//go:generate go run .. run 07-kinks-and-nans.ipynb -o 07-kinks-and-nans.ipynb
//go:generate go run .. run 08-tensors.ipynb -o 08-tensors.ipynb
//go:generate go run .. run 09-laplacians.ipynb -o 09-laplacians.ipynb
//go:generate go run .. run 10-gpu.ipynb -o 10-gpu.ipynb
//go:generate go run .. run 11-limits.ipynb -o 11-limits.ipynb
//go:generate go run .. run 12-solvers.ipynb -o 12-solvers.ipynb
//go:generate go run .. run 13-your-package.ipynb -o 13-your-package.ipynb

import (
	"embed"
	"io/fs"
)

// FS holds the notebooks, with their outputs, at its root.
//
//go:embed *.ipynb
var FS embed.FS

//go:embed class
var class embed.FS

// Class returns a course folder for nbgrader: its configuration for Go, and a sample assignment.
func Class() fs.FS {
	folder, _ := fs.Sub(class, "class") // the name is valid
	return folder
}
