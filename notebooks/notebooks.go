// Package notebooks holds the notebooks that come with nabla.
package notebooks

// This renews the outputs that are saved in the tour.
//go:generate go run .. run 01-tour.ipynb -o 01-tour.ipynb

import "embed"

// FS holds the notebooks, with their outputs, at its root.
//
//go:embed *.ipynb
var FS embed.FS
