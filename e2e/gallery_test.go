//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The page is tall enough for the whole gallery, since JupyterLab draws only the cells in view.
const galleryWidth, galleryHeight = 1150, 19000

// A gallery is the cells of testdata/gallery.txt. Above each stands a condition on its outputs.
type gallery struct{ conditions, sources []string }

func saveGallery(t *testing.T, path string) (g gallery) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "gallery.txt"))
	check(t, err)
	for _, chunk := range strings.Split("\n"+string(text), "\n=== ")[1:] {
		condition, source, _ := strings.Cut(chunk, "\n")
		g.conditions = append(g.conditions, condition)
		g.sources = append(g.sources, source)
	}
	writeNotebook(t, path, g.sources...)
	runNotebook(t, path)
	return g
}

// pictures counts those that the conditions ask for, and a type's own SVG.
func (g gallery) pictures() int {
	return strings.Count(strings.Join(g.conditions, ""), "pictures == 1") + 1
}

func (g gallery) findEveryOutput(t *testing.T, browser context.Context) {
	t.Helper()
	for i, condition := range g.conditions {
		check(t, waitFor(browser, fmt.Sprintf(`(cell => {
			const has = selector => cell.querySelector(selector), says = text => cell.innerText.includes(text)
			const pictures = cell.querySelectorAll(".jp-RenderedImage img, .jp-RenderedSVG img").length
			return (%s) && !has("mjx-merror, [data-mjx-error]") && [...cell.querySelectorAll("img")].every(i => i.naturalWidth > 0)
		})(%s)`, condition, cellAt(i))))
	}
	check(t, waitFor(browser, `document.body.innerText.includes("<b>$Mars$</b>") && !document.querySelector("`+complaint+`")`))
}

func TestEveryKindOfOutputShowsInAnUntrustedNotebook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gallery.ipynb")
	g := saveGallery(t, path)
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(galleryWidth, galleryHeight)))
	openUntrusted(t, browser, address+"/lab/tree/gallery.ipynb?token="+token, path)
	g.findEveryOutput(t, browser)
	photograph(t, browser, "untrusted")

	perform(t, browser, "notebook:clear-all-cell-outputs")
	check(t, waitFor(browser, `!document.querySelector(".jp-OutputArea-output")`))
	perform(t, browser, "notebook:run-all-cells")
	g.findEveryOutput(t, browser)
	photographThemes(t, browser, "gallery")

	browser, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(galleryWidth, galleryHeight)))
	openExported(t, browser, path, "--sanitize-html")
	check(t, waitFor(browser, `document.images.length == `+fmt.Sprint(g.pictures())))
	const rawMarkup = `[...document.querySelectorAll(".jp-OutputArea-output, .jp-OutputArea-output *")].
		filter(element => getComputedStyle(element).color != "rgba(0, 0, 0, 0)").
		flatMap(element => [...element.childNodes].map(node => node.nodeValue ?? "")).
		filter(text => /<\/?(img|t[a-z]+|su[pb]|br|details|summary)\b|base64/.test(text))`
	if raw := evaluate[[]string](t, browser, rawMarkup); len(raw) > 0 {
		t.Errorf("the cleaned page shows %q", raw)
	}
	photograph(t, browser, "cleaned")
}
