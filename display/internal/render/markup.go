package render

import (
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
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
	return `<div style="margin-top:8px;margin-bottom:4px"><b>` + html.EscapeString(text) + "</b></div>\n"
}

func swatch(colour, text string) string {
	const square = "display:inline-block;width:10px;height:10px;margin-right:4px"
	return fmt.Sprintf(`<div style="font-size:12px"><span style="%s;border:1px solid %s;background-color:%s"></span>%s</div>`,
		square, grey, colour, escape(text))
}

// The colours of callouts, as red, green and blue.
const (
	good    = "22,163,74"
	bad     = "220,38,38"
	caution = "217,142,4"
)

// callout sets markup apart, on a tint that suits either theme.
func callout(colour, markup string) string {
	const box = "padding:6px 10px;margin-top:6px;margin-bottom:6px;max-width:820px"
	return fmt.Sprintf(`<div style="border-left:4px solid rgb(%s);background-color:rgba(%[1]s,0.12);%s">%s</div>`+"\n",
		colour, box, markup)
}

// sideBySide wraps where the page is too narrow.
func sideBySide(parts ...string) string {
	const opening = `<div style="margin-right:24px;max-width:100%;overflow-x:auto">`
	return `<div style="display:flex;flex-wrap:wrap;align-items:flex-start">` +
		opening + strings.Join(parts, "</div>"+opening) + "</div></div>\n"
}

// imageTag is for markup that is uncleaned.
func imageTag(kind string, file []byte, description, style string) string {
	return fmt.Sprintf(`<img alt="%s" style="%s" src="data:%s;base64,%s">`,
		html.EscapeString(description), style, kind, base64.StdEncoding.EncodeToString(file))
}

// asMarkup writes an output as a piece of a larger one.
func asMarkup(b frontend.Bundle) string {
	text, _ := b.Data[plainType].(string)
	if markup, ok := b.Data[htmlType].(string); ok {
		return markup
	}
	if formula, ok := b.Data[latexType].(string); ok {
		return html.EscapeString(formula)
	}
	if file, ok := b.Data[pngType].([]byte); ok {
		style := "max-width:100%"
		if size, ok := b.Metadata[pngType].(forms); ok {
			style += fmt.Sprintf(";width:%dpx", size["width"])
		}
		return imageTag(pngType, file, text, style)
	}
	if svg, ok := b.Data[svgType].(string); ok {
		return imageTag(svgType, []byte(svg), text, "max-width:100%;background-color:#ffffff")
	}
	return `<pre style="margin:0">` + html.EscapeString(text) + "</pre>"
}

// signed matches a number that has a minus sign in it, after which a browser would break a line.
var signed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.+]*(-(\d|Inf)[\w.+]*)+`) })

// escape keeps a user's text from being markup, and each number in it on one line. MathJax
// would take what lies between dollar signs for a formula, but does not look across elements.
func escape(text string) string {
	markup := html.EscapeString(text)
	markup = signed().ReplaceAllString(markup, `<span style="white-space:nowrap">$0</span>`)
	markup = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`).Replace(markup)
	if strings.Contains(markup, "\n") {
		return "<div>" + strings.ReplaceAll(markup, "\n", "</div><div>") + "</div>"
	}
	return markup
}

// nbconvert's cleaner gives every table a tbody, and then prints that tag as text before the table.
// On its pages this class, which it keeps, has clear text. The table sets a colour of its own.
const (
	tableTag = `<div class="jp-ToolbarButton" style="color:inherit">` +
		`<table style="margin-left:0;margin-bottom:6px;font-family:monospace;table-layout:auto">`
	tableEnd = "</table></div>\n"
)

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

// markupTable writes rows of markup.
func markupTable(header []string, rows [][]string) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString("<tr>")
		for _, markup := range row {
			fmt.Fprintf(&b, `<td style="%s">%s</td>`, cellStyle, markup)
		}
		b.WriteString("</tr>\n")
	}
	return table(header, b.String())
}

const headerRow = `<tr style="background-color:transparent;border-bottom:1px solid ` + grey + `">`

func table(header []string, body string) string {
	markup := tableTag + headerRow
	for _, text := range header {
		markup += fmt.Sprintf(`<td style="%s;font-family:sans-serif"><b>%s</b></td>`, cellStyle, escape(text))
	}
	return markup + "</tr>\n" + body + tableEnd
}
