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

	"github.com/chromedp/chromedp"
)

// writeNotebook saves some code cells, folded away, as a notebook. It returns the file's text.
func writeNotebook(t *testing.T, path string, sources ...string) []byte {
	t.Helper()
	var cells []any
	for i, source := range sources {
		cells = append(cells, map[string]any{
			"cell_type": "code", "id": fmt.Sprint("cell", i), "source": source, "outputs": []any{}, "execution_count": nil,
			"metadata": map[string]any{"jupyter": map[string]any{"source_hidden": true}},
		})
	}
	text, err := json.MarshalIndent(map[string]any{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": map[string]any{"kernelspec": map[string]any{"name": "nabla", "display_name": "Go (nabla)", "language": "go"}},
	}, "", " ")
	check(t, err)
	check(t, os.WriteFile(path, text, 0o600))
	return text
}

// cellAt is the JavaScript for the outputs of a code cell.
func cellAt(index int) string {
	return fmt.Sprintf(`document.querySelectorAll(".jp-CodeCell")[%d].querySelector(".jp-OutputArea")`, index)
}

func evaluate[T any](t *testing.T, browser context.Context, expression string) T {
	t.Helper()
	value, err := chromedp.Run(browser, chromedp.Evaluate[T](expression))
	check(t, err)
	return value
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

// photographThemes photographs JupyterLab in its light theme and then in its dark one.
func photographThemes(t *testing.T, browser context.Context, name string) {
	t.Helper()
	if os.Getenv("NABLA_GALLERY") == "" {
		return
	}
	photograph(t, browser, name+"-light")
	check(t, waitFor(browser, `jupyterapp.commands.execute("apputils:change-theme", {theme: "JupyterLab Dark"})`))
	check(t, waitFor(browser, `document.body.dataset.jpThemeLight == "false" && !document.querySelector("#jupyterlab-splash")`))
	photograph(t, browser, name+"-dark")
}

// session is the JavaScript for the open notebook's link to its kernel.
const session = `[...jupyterapp.shell.widgets()].find(w => w.sessionContext).sessionContext`

// runNotebook saves a notebook's outputs in it. JupyterLab does not trust those.
func runNotebook(t *testing.T, path string) {
	t.Helper()
	if printed, err := command(t.Context(), program, "run", path, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
}

func openUntrusted(t *testing.T, browser context.Context, link, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	openNotebook(t, browser, link, text)
	check(t, waitFor(browser, `[...jupyterapp.shell.widgets()].some(w => w.model?.cells?.get(0).trusted === false) &&
		(jupyterapp.shell.collapseLeft(), true)`))
}

// openExported leaves out MathJax, so that the page needs no network.
func openExported(t *testing.T, browser context.Context, path string, options ...string) {
	t.Helper()
	options = append(options, "--to", "html", "--HTMLExporter.mathjax_url=", "--HTMLExporter.require_js_url=",
		"--HTMLExporter.mermaid_js_url=", path)
	export := command(t.Context(), filepath.Join(pythonDir, "jupyter-nbconvert"), options...)
	if printed, err := export.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	check(t, chromedp.Do(browser, chromedp.Navigate("file://"+strings.TrimSuffix(path, "ipynb")+"html")))
	check(t, waitFor(browser, `[...document.images].every(image => image.src.startsWith("data:") && image.naturalWidth > 0)`))
}
