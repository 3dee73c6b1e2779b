// Package notebooks holds the notebooks that come with nabla.
package notebooks

import "embed"

// FS holds the notebooks, with their outputs, at its root.
//
//go:embed *.ipynb
var FS embed.FS
