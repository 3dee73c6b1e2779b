package render

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// ownForms returns what v's methods HTML, SVG, Markdown and LaTeX give.
func ownForms(v any) map[string]any {
	data := map[string]any{}
	if v, ok := v.(interface{ SVG() string }); ok {
		addSVG(data, withNamespace(v.SVG()), fmt.Sprintf("%T", v))
	}
	if v, ok := v.(interface{ HTML() string }); ok {
		data[htmlType] = v.HTML()
	}
	if v, ok := v.(interface{ Markdown() string }); ok {
		data[markdownType] = v.Markdown()
	}
	if v, ok := v.(interface{ LaTeX() string }); ok {
		data[latexType] = asMath(v.LaTeX())
	}
	if source := reflect.ValueOf(v); len(data) > 0 && source.Kind() == reflect.String {
		data[plainType] = cut(source.String()) // markup reads better without quotes
	}
	return data
}

// addSVG also gives the picture as an img element, the one way in which an
// untrusted notebook shows SVG.
func addSVG(data map[string]any, svg, description string) {
	data[svgType] = svg
	data[htmlType] = svgImage(svg, description, "max-width:100%;background-color:#ffffff")
}

var declaresNamespace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<svg\b[^>]*\sxmlns\s*=`) })

// withNamespace adds what SVG inside a page may leave out, but a picture needs.
func withNamespace(svg string) string {
	svg = strings.TrimSpace(svg)
	if declaresNamespace().MatchString(svg) {
		return svg
	}
	return strings.Replace(svg, "<svg", `<svg xmlns="http://www.w3.org/2000/svg"`, 1)
}

// asMath puts a bare formula between dollar signs, without which it shows as text.
func asMath(latex string) string {
	trimmed := strings.TrimSpace(latex)
	hasDollars := strings.Count(latex, "$") > strings.Count(latex, `\$`)
	if hasDollars || strings.HasPrefix(trimmed, `\[`) || strings.Contains(latex, `\(`) {
		return latex
	}
	return "$$" + trimmed + "$$"
}
