package frontend

import (
	"html"
	"strings"
)

// Warning returns the output that shows a warning. It is a display, since
// nbgrader gives no marks for a cell that writes to standard error.
func Warning(text string) Bundle {
	const style = "margin:0;padding:6px 10px;border-left:4px solid rgb(217,142,4);" +
		"background-color:rgba(217,142,4,0.12);white-space:pre-wrap"
	// MathJax leaves a pre element alone, so dollar signs stay text.
	markup := `<pre style="` + style + `">` + html.EscapeString(strings.TrimSuffix(text, "\n")) + "</pre>"
	data := map[string]any{"text/plain": text, "text/html": markup, "text/latex": Typeset(text)}
	return Bundle{Data: data, IsWarning: true}
}
