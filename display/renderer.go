package display

import (
	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// renderer is how the interpreter reaches package render, to show a cell's last value.
type renderer struct{}

func (renderer) Value(v any) frontend.Bundle { return render.Value(v) }

func (renderer) Text(v any) string { return render.Text(v) }

func init() { frontend.Render = renderer{} }
