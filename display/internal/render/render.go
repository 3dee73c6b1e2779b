// Package render turns values into what a notebook shows.
//
// Every form must survive an untrusted notebook, where JupyterLab strips style
// sheets, scripts and inline SVG, and must read well in a light or dark theme.
// So tables use the page's own colours, and pictures bring their background.
package render

import (
	"encoding/json"
	"fmt"
	"image"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/verify"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

const (
	plainType    = "text/plain"
	htmlType     = "text/html"
	markdownType = "text/markdown"
	latexType    = "text/latex"
	svgType      = "image/svg+xml"
	pngType      = "image/png"
)

// maxOutput bounds a bundle as JSON, and leaves room in 1 MB for its message.
const maxOutput = 990_000

// Shown is embedded in a type that stands for something already on the page.
type Shown struct{}

func (Shown) alreadyShown() {}

// Value returns v as plain text and in the richer forms that its type has. It
// returns no Data for a type that embeds Shown. A panic in a method of v passes through.
func Value(v any) frontend.Bundle {
	if _, ok := v.(interface{ alreadyShown() }); ok {
		return frontend.Bundle{}
	}
	b := forms(v)
	if b.Data[plainType] == nil {
		b.Data[plainType] = Text(v)
	}
	fit(b.Data)
	return b
}

func forms(v any) frontend.Bundle {
	if isNilPointer(reflect.ValueOf(v)) {
		return frontend.Bundle{Data: map[string]any{}}
	}
	if p := plotOf(v); p != nil {
		return plotForms(p)
	}
	if p, ok := v.(*autodiff.Program); ok {
		return frontend.Bundle{Data: programForms((*transform.Program)(p))}
	}
	data := ownForms(v)
	if len(data) == 0 && v != nil {
		data = stockForms(v)
	}
	return frontend.Bundle{Data: data}
}

// stockForms serves the values that have no look of their own.
func stockForms(v any) map[string]any {
	if isTensor(reflect.TypeOf(v)) {
		return tensorForms(reflect.ValueOf(v))
	}
	switch v := v.(type) {
	case autodiff.Series:
		return seriesForms(v)
	case autodiff.Explanation:
		return explanationForms(explain.Explanation(v))
	case autodiff.Report:
		return reportForms(verify.Report(v))
	case mat.Matrix:
		if isGonumMatrix(v) {
			return matrixForms(v)
		}
	case image.Image:
		if isPicture(v) {
			return imageForms(v)
		}
	}
	if markup := containerHTML(reflect.ValueOf(v)); markup != "" {
		return map[string]any{htmlType: markup}
	}
	return map[string]any{}
}

func isNilPointer(v reflect.Value) bool { return v.Kind() == reflect.Pointer && v.IsNil() }

// fit drops forms until data is within maxOutput, and says so if only text is left.
func fit(data map[string]any) {
	for _, kind := range []string{svgType, latexType, markdownType, htmlType, pngType} {
		if len(data) == 1 || fits(data) {
			return
		}
		if delete(data, kind); len(data) == 1 {
			data[plainType] = fmt.Sprintf("%s\n(shown as plain text, since its %s form is larger than 1 MB)", data[plainType], kind)
		}
	}
}

func fits(data map[string]any) bool {
	for _, form := range data {
		if text, ok := form.(string); ok && len(text) > maxOutput {
			return false
		}
	}
	encoded, err := json.Marshal(data)
	return err == nil && len(encoded) <= maxOutput
}
