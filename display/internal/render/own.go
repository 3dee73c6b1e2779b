package render

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// ownDraft returns what v's methods HTML, SVG, Markdown and LaTeX give, or nil if it has none.
func ownDraft(v any) Draft {
	data := forms{}
	if v, ok := v.(interface{ SVG() string }); ok {
		data[svgType] = withNamespace(v.SVG())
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
	if len(data) == 0 {
		return nil
	}
	draft := Draft{{data: data}}
	if svg, ok := data[svgType].(string); ok && len(data) == 1 && len(svg) < maxOutput*7/10 {
		draft = append(draft, untrustedSVG(svg, fmt.Sprintf("%T", v)))
	}
	if source := reflect.ValueOf(v); source.Kind() == reflect.String {
		data[plainType] = cut(source.String()) // markup reads better without quotes
	}
	return draft
}

// untrustedSVG is a picture as an img element, the one way in which an untrusted notebook
// shows SVG. It hides by a style that only such a notebook strips, so no page has it twice.
func untrustedSVG(svg, description string) part {
	image := imageTag(svgType, []byte(svg), description, "max-width:100%;background-color:#ffffff")
	p := markupOnly(`<div style="content-visibility:hidden">` + image + "</div>")
	p.data[scriptType] = "" // nbconvert prefers this, and has shown the SVG
	return p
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
