// Package render turns values into what a notebook shows.
//
// A value becomes one or more outputs, each of them markup or a picture but never both,
// since nbconvert's cleaner escapes a picture inside markup. Markup keeps to the elements
// that the cleaner passes (div, span, table, tr, td, b, i, pre and code), and reads without
// its styles. Every output must also survive an untrusted notebook, where JupyterLab strips
// style sheets, scripts and SVG, and must read well in a light or dark theme.
// So tables use the page's own colours, and pictures bring their background.
package render

import (
	"image"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/verify"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/program/limit"
)

// Shown is embedded in a type that stands for something already on the page.
type Shown struct{}

func (Shown) alreadyShown() {}

// Value returns v as plain text and in the richer forms that its type has. It
// returns no Data for a type that embeds Shown. A panic in a method of v passes through.
func Value(v any) frontend.Bundle {
	outputs := Prepare(v).Outputs()
	if len(outputs) == 0 {
		return frontend.Bundle{}
	}
	first := outputs[0]
	first.After = outputs[1:]
	return first
}

// Prepare reads all that is to be shown of v, and leaves the slow work on its pictures for later.
func Prepare(v any) Draft {
	if _, ok := v.(interface{ alreadyShown() }); ok {
		return nil
	}
	draft := draftOf(v)
	if len(draft) == 0 {
		draft = Draft{{data: forms{}}}
	}
	if text, _ := draft[0].data[plainType].(string); text == "" {
		draft[0].data[plainType] = Text(v)
	}
	return draft
}

// draftOf returns nothing for a value that is only text.
func draftOf(v any) Draft {
	if v == nil || isNilPointer(reflect.ValueOf(v)) {
		return nil
	}
	if c := ChartOf(v); c != nil {
		return withText(c.Describe(), drawn(c.Picture(), ""))
	}
	if p, ok := v.(*autodiff.Program); ok {
		return programDraft((*transform.Program)(p))
	}
	if own := ownDraft(v); own != nil {
		return own
	}
	return stockDraft(v)
}

// stockDraft serves the values that have no look of their own.
func stockDraft(v any) Draft {
	if isTensor(reflect.TypeOf(v)) {
		return tensorDraft(reflect.ValueOf(v))
	}
	switch v := v.(type) {
	case autodiff.Series:
		return seriesDraft(v)
	case limit.Working:
		return limitDraft(v)
	case transform.Approximant:
		return padeDraft(v)
	case autodiff.Explanation:
		return explanationDraft(explain.Explanation(v))
	case autodiff.Report:
		return reportDraft(verify.Report(v))
	case mat.Matrix:
		if isGonumMatrix(v) {
			return matrixDraft(v)
		}
	case image.Image:
		if isPicture(v) {
			return imageDraft(v)
		}
	}
	return containerDraft(reflect.ValueOf(v))
}

func isNilPointer(v reflect.Value) bool { return v.Kind() == reflect.Pointer && v.IsNil() }
