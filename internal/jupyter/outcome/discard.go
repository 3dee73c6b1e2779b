package outcome

import (
	"context"
	"errors"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// ErrNoInput is the answer of a frontend that has nobody to ask.
var ErrNoInput = errors.New("this client takes no input")

// Discard is the frontend of a cell whose outcome alone matters.
type Discard struct{}

func (Discard) Stream(string, string)                         {}
func (Discard) Display(frontend.Bundle, string)               {}
func (Discard) Update(frontend.Bundle, string)                {}
func (Discard) Clear(bool)                                    {}
func (Discard) Input(context.Context, string) (string, error) { return "", ErrNoInput }
