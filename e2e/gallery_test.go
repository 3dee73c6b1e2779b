//go:build unix

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The page is tall enough for the whole gallery, since JupyterLab draws only the cells in view.
const galleryWidth, galleryHeight = 1150, 21000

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
	if printed, err := command(t.Context(), program, "run", path, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return g
}

// cellWith is the JavaScript for the outputs of the cell that has some code.
func (g gallery) cellWith(code string) string {
	return cellAt(slices.IndexFunc(g.sources, func(source string) bool { return strings.Contains(source, code) }))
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

// stepThrough presses the buttons of the stepper of a long chain, in bursts that a browser takes for triple clicks.
func (g gallery) stepThrough(t *testing.T, browser context.Context) {
	t.Helper()
	cell := g.cellWith("func chain")
	check(t, waitFor(browser, `(window.stepper = `+cell+`.querySelector("details")).open = true`))
	step := 0
	for _, button := range []string{"Next", "Back", "Next", "Next", "Next", "Next", "Next", "Next", "Next", "Back"} {
		at := evaluate[struct{ X, Y float64 }](t, browser, fmt.Sprintf(`(box => ({X: box.x + box.width/2, Y: box.y + box.height/2}))(
			[...stepper.querySelectorAll("div")].find(d => !d.children.length && d.textContent.includes(%q)).getBoundingClientRect())`, button))
		for click := range 3 {
			check(t, chromedp.Do(browser, chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(click+1))))
			step += map[string]int{"Next": 1, "Back": -1}[button]
		}
		check(t, waitFor(browser, fmt.Sprintf(`stepper.querySelectorAll("details[open]").length == %d`, step)))
	}
	clicked := look(t, browser, cell)
	check(t, waitFor(browser, `getSelection().removeAllRanges(), true`))
	if !bytes.Equal(clicked, look(t, browser, cell)) {
		t.Error("the clicks have selected something")
	}
	// The last picture has the box that is lit, though the whole graph is several windows high.
	check(t, waitFor(browser, fmt.Sprintf(`stepper.offsetHeight < 500 &&
		atob(stepper.querySelector("img[alt='step %d']").src.split(",")[1]).includes("#fff3a3")`, step)))
}

// look returns a picture of an element.
func look(t *testing.T, browser context.Context, element string) []byte {
	t.Helper()
	check(t, waitFor(browser, `document.querySelector("#watched")?.removeAttribute("id"), `+element+`.id = "watched"`))
	picture, err := chromedp.Run(browser, chromedp.Screenshot("#watched"))
	check(t, err)
	return picture
}

func (g gallery) watchTheAnimation(t *testing.T, browser context.Context) {
	t.Helper()
	film := g.cellWith("display.Animate") + `.querySelector("img")`
	for first := look(t, browser, film); bytes.Equal(first, look(t, browser, film)); {
		time.Sleep(100 * time.Millisecond)
	}
}

func TestEveryKindOfOutputShowsInAnUntrustedNotebook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gallery.ipynb")
	g := saveGallery(t, path)
	text, err := os.ReadFile(path)
	check(t, err)
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(galleryWidth, galleryHeight)))
	openNotebook(t, browser, address+"/lab/tree/gallery.ipynb?token="+token, text)
	check(t, waitFor(browser, `[...jupyterapp.shell.widgets()].some(w => w.model?.cells?.get(0).trusted === false) &&
		(jupyterapp.shell.collapseLeft(), true)`))
	g.findEveryOutput(t, browser)
	g.stepThrough(t, browser)
	g.watchTheAnimation(t, browser)
	photograph(t, browser, "untrusted")

	perform(t, browser, "notebook:clear-all-cell-outputs")
	check(t, waitFor(browser, `!document.querySelector(".jp-OutputArea-output")`))
	perform(t, browser, "notebook:run-all-cells")
	g.findEveryOutput(t, browser)
	g.stepThrough(t, browser)
	photographThemes(t, browser, "gallery")

	browser, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	openExported(t, browser, path)
	g.stepThrough(t, browser)
	photograph(t, browser, "exported")
	openExported(t, browser, path, "--sanitize-html")
	const rawMarkup = `[...document.querySelectorAll(".jp-OutputArea-output, .jp-OutputArea-output *")].
		filter(element => getComputedStyle(element).color != "rgba(0, 0, 0, 0)").
		flatMap(element => [...element.childNodes].map(node => node.nodeValue ?? "")).
		filter(text => /<\/?(img|t[a-z]+|su[pb]|br|details|summary)\b|base64/.test(text))`
	if raw := evaluate[[]string](t, browser, rawMarkup); len(raw) > 0 {
		t.Errorf("the cleaned page shows %q", raw)
	}
	photograph(t, browser, "cleaned")
}

// openExported has no MathJax, so only what the notebook brings is looked for.
func openExported(t *testing.T, browser context.Context, path string, options ...string) {
	t.Helper()
	options = append(options, "--to", "html", "--HTMLExporter.mathjax_url=", "--HTMLExporter.require_js_url=",
		"--HTMLExporter.mermaid_js_url=", path)
	if printed, err := command(t.Context(), filepath.Join(pythonDir, "jupyter-nbconvert"), options...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(galleryWidth, galleryHeight),
		chromedp.Navigate("file://"+strings.TrimSuffix(path, "ipynb")+"html")))
	check(t, waitFor(browser, `document.images.length > 25 &&
		[...document.images].every(image => image.src.startsWith("data:") && image.naturalWidth > 0)`))
}
