//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// saveGallery runs the cells of testdata/gallery.txt into a notebook. It returns
// the selector that stands above each cell, which its output must match.
func saveGallery(t *testing.T, path string) (selectors []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "gallery.txt"))
	check(t, err)
	var cells []any
	for i, chunk := range strings.Split("\n"+string(text), "\n=== ")[1:] {
		selector, source, _ := strings.Cut(chunk, "\n")
		selectors = append(selectors, selector)
		cells = append(cells, map[string]any{
			"cell_type": "code", "id": fmt.Sprint("cell", i), "source": source, "outputs": []any{}, "execution_count": nil,
			"metadata": map[string]any{"jupyter": map[string]any{"source_hidden": true}},
		})
	}
	notebook, err := json.Marshal(map[string]any{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": map[string]any{"kernelspec": map[string]any{"name": "nabla", "display_name": "Go (nabla)", "language": "go"}},
	})
	check(t, err)
	check(t, os.WriteFile(path, notebook, 0o600))
	if printed, err := command(t.Context(), program, "run", path, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return selectors
}

func outputOf(cell int) string {
	return fmt.Sprintf(`document.querySelectorAll(".jp-CodeCell")[%d].querySelector(".jp-OutputArea-output")`, cell)
}

func findEveryOutput(t *testing.T, browser context.Context, selectors []string) {
	t.Helper()
	for i, selector := range selectors {
		check(t, waitFor(browser, fmt.Sprintf(`(output => output?.querySelector(%q) && !output.querySelector("mjx-merror, [data-mjx-error]") &&
			[...output.querySelectorAll("img")].every(image => image.naturalWidth > 0))(%s)`, selector, outputOf(i))))
	}
	check(t, waitFor(browser, `document.body.innerText.includes("<b>$Mars$</b>") && !document.querySelector("`+complaint+`")`))
}

// stepThrough presses the buttons of the first stepper with the mouse.
func stepThrough(t *testing.T, browser context.Context) {
	t.Helper()
	check(t, waitFor(browser, `(window.stepper = document.querySelector("img[alt='graph to step through']").closest("details")).open = true`))
	step := 0
	for _, button := range []string{"Next", "Next", "Back", "Next", "Next", "Next", "Next", "Next", "Next", "Back"} {
		at, err := chromedp.Run(browser, chromedp.Evaluate[struct{ X, Y float64 }](fmt.Sprintf(`(box => ({X: box.x + box.width/2, Y: box.y + box.height/2}))(
			[...stepper.querySelectorAll("div")].find(d => !d.children.length && d.textContent.includes(%q)).getBoundingClientRect())`, button)))
		check(t, err)
		check(t, chromedp.Do(browser, chromedp.MouseClickXY(at.X, at.Y)))
		step += map[string]int{"Next": 1, "Back": -1}[button]
		check(t, waitFor(browser, fmt.Sprintf(`stepper.querySelectorAll("details[open]").length == %d && stepper.innerText.includes("%[1]d of 8")`, step)))
	}
}

// photograph saves the page in the folder $NABLA_GALLERY, if that is set.
func photograph(t *testing.T, browser context.Context, name string) {
	t.Helper()
	if folder := os.Getenv("NABLA_GALLERY"); folder != "" {
		picture, err := chromedp.Run(browser, chromedp.CaptureScreenshot())
		check(t, err)
		check(t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
	}
}

func TestEveryKindOfOutputShowsInAnUntrustedNotebook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gallery.ipynb")
	selectors := saveGallery(t, path)
	text, err := os.ReadFile(path)
	check(t, err)
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(1150, 13000)))
	openNotebook(t, browser, address+"/lab/tree/gallery.ipynb?token="+token, text)
	check(t, waitFor(browser, `[...jupyterapp.shell.widgets()].some(w => w.model?.cells?.get(0).trusted === false) && (jupyterapp.shell.collapseLeft(), true)`))
	findEveryOutput(t, browser, selectors)
	stepThrough(t, browser)
	photograph(t, browser, "light")

	perform(t, browser, "notebook:clear-all-cell-outputs")
	check(t, waitFor(browser, `!document.querySelector(".jp-OutputArea-output")`))
	perform(t, browser, "notebook:run-all-cells")
	findEveryOutput(t, browser, selectors)
	stepThrough(t, browser)
	if os.Getenv("NABLA_GALLERY") != "" {
		check(t, waitFor(browser, `jupyterapp.commands.execute("apputils:change-theme", {theme: "JupyterLab Dark"})`))
		check(t, waitFor(browser, `document.body.dataset.jpThemeLight == "false" && !document.querySelector("#jupyterlab-splash")`))
		photograph(t, browser, "dark")
	}

	// The exported page has no MathJax of its own, so only what the notebook brings is looked for.
	if printed, err := command(t.Context(), filepath.Join(pythonDir, "jupyter-nbconvert"), "--to", "html", "--HTMLExporter.mathjax_url=",
		"--HTMLExporter.require_js_url=", "--HTMLExporter.mermaid_js_url=", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	browser, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(1150, 13000), chromedp.Navigate("file://"+strings.TrimSuffix(path, "ipynb")+"html")))
	check(t, waitFor(browser, `document.images.length > 30 && [...document.images].every(image => image.src.startsWith("data:") && image.naturalWidth > 0)`))
	stepThrough(t, browser)
	photograph(t, browser, "exported")
}
