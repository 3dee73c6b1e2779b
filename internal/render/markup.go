package render

import (
	"encoding/base64"
	"fmt"
	"html"
	"strings"
)

// grey reads on white and on black.
const grey = "#858585"

// quiet returns a caption, or nothing for no text.
func quiet(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(`<div style="color:%s;font-size:12px;margin-top:3px;margin-bottom:3px">%s</div>`+"\n", grey, html.EscapeString(text))
}

func heading(text string) string {
	return `<div style="font-weight:bold;margin-top:8px;margin-bottom:4px">` + html.EscapeString(text) + "</div>\n"
}

func swatch(colour, text string) string {
	return fmt.Sprintf(`<span style="display:inline-block;width:10px;height:10px;margin-right:4px;border:1px solid %s;background-color:%s"></span>`+
		`<span style="color:%[1]s;font-size:12px;margin-right:12px">%[3]s</span>`, grey, colour, html.EscapeString(text))
}

// The colours of callouts, as red, green and blue.
const (
	good    = "22,163,74"
	bad     = "220,38,38"
	caution = "217,142,4"
)

// callout sets markup apart, on a tint that suits either theme.
func callout(colour, markup string) string {
	return fmt.Sprintf(`<div style="border-left:4px solid rgb(%s);background-color:rgba(%[1]s,0.12);padding:6px 10px;margin-top:6px;margin-bottom:6px;max-width:820px">%s</div>`+"\n",
		colour, markup)
}

func folded(open bool, summary, markup string) string {
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return tag + `<summary style="cursor:pointer;display:list-item">` + html.EscapeString(summary) + "</summary>\n" + markup + "</details>\n"
}

// sideBySide wraps where the page is too narrow.
func sideBySide(parts ...string) string {
	const opening = `<div style="margin-right:24px;max-width:100%;overflow-x:auto">`
	return `<div style="display:flex;flex-wrap:wrap;align-items:flex-start">` + opening + strings.Join(parts, "</div>"+opening) + "</div></div>\n"
}

// svgImage is the one way in which an untrusted notebook shows SVG.
func svgImage(svg, description, style string) string {
	return imageTag("image/svg+xml", []byte(svg), description, style)
}

func imageTag(kind string, file []byte, description, style string) string {
	return fmt.Sprintf(`<img alt="%s" style="%s" src="data:%s;base64,%s">`,
		html.EscapeString(description), style, kind, base64.StdEncoding.EncodeToString(file))
}

// tableTag starts a table. MathJax must not take two dollar signs in a user's text for a formula.
const tableTag = `<table class="tex2jax_ignore mathjax_ignore" style="margin-left:0;margin-bottom:6px;font-family:monospace;table-layout:auto">`

// textTable writes rows of text under the first, which is the header. A row may have a tint.
func textTable(rows [][]string, tint func(row int) string) string {
	var b strings.Builder
	b.WriteString(tableTag + "<thead>")
	for i, row := range rows {
		tag, style := "td", "text-align:left;max-width:none"
		if i == 0 {
			tag, style = "th", style+";font-family:sans-serif"
		} else if tint != nil && tint(i-1) != "" {
			style += ";background-color:rgba(" + tint(i-1) + ",0.2)"
		}
		b.WriteString("<tr>")
		for _, cell := range row {
			fmt.Fprintf(&b, `<%s style="%s">%s</%[1]s>`, tag, style, strings.ReplaceAll(html.EscapeString(cell), "\n", "<br>"))
		}
		if b.WriteString("</tr>\n"); i == 0 {
			b.WriteString("</thead><tbody>")
		}
	}
	return b.String() + "</tbody></table>\n"
}
