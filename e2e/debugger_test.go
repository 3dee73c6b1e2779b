//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The first cell's length and its é try the hash by which JupyterLab knows a cell.
var debuggedCells = []string{
	"func loss(x float64) float64 { // é\n\tw := tensor.Eye(2) * x\n\ty := x * x\n\treturn y + w.Sum().Float64()\n}",
	"Grad(loss)(3)",
	"z := 0.0\nz / z",
}

func notebookText(t *testing.T, sources []string) []byte {
	t.Helper()
	type object = map[string]any
	var cells []object
	for _, source := range sources {
		cells = append(cells, object{
			"cell_type": "code", "source": source, "metadata": object{}, "outputs": []any{}, "execution_count": nil,
		})
	}
	kernel := object{"name": "nabla", "display_name": "Go (nabla)", "language": "go"}
	text, err := json.MarshalIndent(object{
		"nbformat": 4, "nbformat_minor": 4, "metadata": object{"kernelspec": kernel}, "cells": cells,
	}, "", " ")
	check(t, err)
	return text
}

// A debugPage is JupyterLab with a notebook open.
type debugPage struct {
	t       *testing.T
	browser context.Context
}

// clickAt clicks where one element's column meets another's row.
func (p debugPage) clickAt(column, row string) {
	p.t.Helper()
	check(p.t, waitFor(p.browser, column+" && "+row))
	const centre = `((a, b) => [a.x + a.width/2, b.y + b.height/2])(%s.getBoundingClientRect(), %s.getBoundingClientRect())`
	at, err := chromedp.Run(p.browser, chromedp.Evaluate[[2]float64](fmt.Sprintf(centre, column, row)))
	check(p.t, err)
	check(p.t, chromedp.Do(p.browser, chromedp.MouseClickXY(at[0], at[1])))
}

func (p debugPage) want(selector, text string) {
	p.t.Helper()
	check(p.t, waitFor(p.browser, fmt.Sprintf(
		`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text)))
}

// begin does not wait for the command, which may not end while the code is paused.
func (p debugPage) begin(command, arguments string) {
	p.t.Helper()
	_, err := chromedp.Run(p.browser, chromedp.Evaluate[bool](
		fmt.Sprintf(`jupyterapp.commands.execute(%q, {%s}), true`, command, arguments)))
	check(p.t, err)
}

func TestTheDebuggerInJupyterLab(t *testing.T) {
	// The name also tries how nabla lab opens a notebook.
	path := filepath.Join(t.TempDir(), "my fit #2.ipynb")
	text := notebookText(t, debuggedCells)
	check(t, os.WriteFile(path, text, 0o600))
	address, token := startLab(t, path)
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(1400, 900)))
	openNotebook(t, browser, address+"/?token="+token, text)
	page := debugPage{t, browser}

	// The button comes when the notebook has the focus.
	const firstLine = `document.querySelector(".jp-Notebook .cm-line")`
	page.clickAt(firstLine, firstLine)
	const bug = `document.querySelector(".jp-DebuggerBugButton[title='Enable Debugger']")`
	page.clickAt(bug, bug)
	const thirdLine = `document.querySelectorAll(".jp-Notebook .cm-line")[2]`
	page.clickAt(`document.querySelector(".cm-breakpoint-gutter")`, thirdLine)
	page.want(".jp-DebuggerBreakpoint", "Cell [")
	page.begin("debugger:show-panel", "")
	page.begin("debugger:pause-on-exceptions", `filter: "nan"`)
	page.begin("notebook:run-all-cells", "")

	const variables, pausedLine = ".jp-DebuggerVariables-body", ".jp-Notebook .jp-DebuggerEditor-highlight"
	page.want(pausedLine, "y := x * x")
	page.want(".jp-DebuggerCallstack-body", "the cell")
	page.want(variables, "3 (differentiated)")
	page.begin("debugger:next", "")
	page.want(pausedLine, "return y")
	page.want(variables, "9 (differentiated)")

	page.begin("debugger:render-mime-variable", `name: "w", frameId: 1`)
	page.want(".jp-DebuggerRichVariable table", "3")
	page.begin("debugger:continue", "")
	page.want(variables, "0 / 0 gave NaN")
	page.want(".jp-OutputArea-output", "8")
	page.begin("debugger:continue", "")
	page.want(".jp-OutputArea-output", "NaN")
}
