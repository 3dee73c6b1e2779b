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
	return fmt.Sprintf(`<div style="color:%s;font-size:12px;margin-top:3px;margin-bottom:3px">%s</div>`+"\n", grey, escape(text))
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

// escape keeps a user's text from being markup. MathJax would take what lies between
// dollar signs for a formula, but does not look across elements.
func escape(text string) string {
	return strings.NewReplacer("\n", "<br>", "$", "<span>$</span>", `\`, `<span>\</span>`).Replace(html.EscapeString(text))
}

const tableTag = `<table style="margin-left:0;margin-bottom:6px;font-family:monospace;table-layout:auto">`

// textTable writes rows of text under the first, which is the header, and tints those that are flagged.
func textTable(rows [][]string, flagged []bool, colour string) string {
	var b strings.Builder
	for i, row := range rows[1:] {
		style := ""
		if flagged != nil && flagged[i] {
			style = ";background-color:rgba(" + colour + ",0.2)"
		}
		b.WriteString("<tr>")
		for _, text := range row {
			fmt.Fprintf(&b, `<td style="%s%s">%s</td>`, cellStyle, style, escape(text))
		}
		b.WriteString("</tr>\n")
	}
	return table(rows[0], b.String())
}

const cellStyle = "text-align:left;max-width:none"

// markupTable writes rows of markup. The first column names the others.
func markupTable(header []string, rows [][]string) string {
	var b strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&b, `<tr><th style="%s;font-weight:normal">%s</th>`, cellStyle, row[0])
		for _, markup := range row[1:] {
			fmt.Fprintf(&b, `<td style="%s">%s</td>`, cellStyle, markup)
		}
		b.WriteString("</tr>\n")
	}
	return table(header, b.String())
}

func table(header []string, body string) string {
	markup := tableTag + "<thead><tr>"
	for _, text := range header {
		markup += fmt.Sprintf(`<th style="%s;font-family:sans-serif">%s</th>`, cellStyle, escape(text))
	}
	return markup + "</tr></thead><tbody>\n" + body + "</tbody></table>\n"
}
