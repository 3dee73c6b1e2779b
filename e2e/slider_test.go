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

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// dragToEnd takes the nth slider's handle with the mouse, and pulls it to the right end.
func dragToEnd(t *testing.T, browser context.Context, n int) {
	t.Helper()
	handle := fmt.Sprintf(`document.querySelectorAll(".widget-slider .noUi-handle")[%d]`, n)
	check(t, waitFor(browser, handle))
	// While the page is still being laid out, the handle can move from under the mouse.
	for atEnd := false; !atEnd; time.Sleep(200 * time.Millisecond) {
		pullRight(t, browser, handle)
		var err error
		atEnd, err = chromedp.Run(browser, chromedp.Evaluate[bool](`(h => h.ariaValueNow == h.ariaValueMax)(`+handle+`)`))
		check(t, err)
	}
}

func pullRight(t *testing.T, browser context.Context, handle string) {
	t.Helper()
	at, err := chromedp.Run(browser, chromedp.Evaluate[struct{ X, Y float64 }](
		`(box => ({X: box.x + box.width/2, Y: box.y + box.height/2}))(`+handle+`.getBoundingClientRect())`))
	check(t, err)
	held := func(p *input.DispatchMouseEventParams) { p.Button, p.Buttons = "left", 1 }
	check(t, chromedp.Do(browser, chromedp.MouseEvent("mousePressed", at.X, at.Y, held)))
	for range 20 {
		at.X += 25
		check(t, chromedp.Do(browser, chromedp.MouseEvent("mouseMoved", at.X, at.Y, held)))
	}
	check(t, chromedp.Do(browser, chromedp.MouseEvent("mouseReleased", at.X, at.Y, chromedp.ButtonLeft)))
}

// waitUntilSaved saves the notebook until its file holds text.
func waitUntilSaved(t *testing.T, browser context.Context, path, text string) {
	t.Helper()
	for ; ; time.Sleep(200 * time.Millisecond) {
		perform(t, browser, "docmanager:save")
		if saved, _ := os.ReadFile(path); strings.Contains(string(saved), text) {
			return
		}
	}
}

func TestDraggingASliderRedrawsInJupyterLab(t *testing.T) {
	const (
		name    = "sliders.ipynb"
		picture = `document.querySelector(".jp-OutputArea-output img")`
		// A last update may come after the save.
		leaveWithoutAsking = `addEventListener("beforeunload", event => event.stopImmediatePropagation(), true), true`
	)
	text, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, text, 0o600))
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	link := address + "/lab/tree/" + name + "?token=" + token
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()

	openNotebook(t, browser, link, text)
	perform(t, browser, "notebook:run-all-cells")
	check(t, waitFor(browser, `window.first = `+picture+`?.src`))
	check(t, waitFor(browser, `document.querySelectorAll(".widget-label")[1]?.textContent == "<b>phase</b> of the wave"`))
	check(t, waitFor(browser, `window.steps = new Set(), new MutationObserver(() => {
		const position = document.body.innerText.match(/\nn = ([\d.]+)/)
		if (position) steps.add(Number(position[1]))
	}).observe(document.body, {childList: true, subtree: true}), true`))
	dragToEnd(t, browser, 0)
	check(t, waitFor(browser, picture+`.src != window.first && `+cellAt(0)+`.querySelectorAll("img").length == 1`))
	waitUntilSaved(t, browser, path, `9 waves`)
	dragToEnd(t, browser, 2)
	check(t, waitFor(browser, `[...document.querySelectorAll(".jp-OutputArea-output")].some(output => output.innerText.trim() == "84")`))
	waitUntilSaved(t, browser, path, `"84"`)
	check(t, saveScreenshot(browser))

	// Each move replaces what the one before printed.
	dragToEnd(t, browser, 3)
	check(t, waitFor(browser, `document.body.innerText.match(/terms: \d+/g)?.join() == "terms: 15"`))
	check(t, waitFor(browser, `[...`+cellAt(2)+`.querySelectorAll("img")].filter(image => image.naturalWidth > 0).length == 1`))
	check(t, waitFor(browser, `window.steps.size > 1 && [...window.steps].every(Number.isInteger)`))
	waitUntilSaved(t, browser, path, `terms: 15`)
	photographThemes(t, browser, "sliders")

	// A page that is loaded again has the picture, but could not redraw it.
	check(t, waitFor(browser, leaveWithoutAsking))
	openNotebook(t, browser, link, text)
	check(t, waitFor(browser, picture+` && document.querySelector(".widget-label")?.textContent == "waves (run the cell again)"`))

	// A new kernel has none of the sliders.
	check(t, waitFor(browser, `window.done = false, jupyterapp.serviceManager.sessions.shutdownAll().then(() => done = true)`))
	check(t, waitFor(browser, `window.done`))
	check(t, waitFor(browser, leaveWithoutAsking))
	openNotebook(t, browser, link, text)
	check(t, waitFor(browser, picture+` && document.body.innerText.match(/Run this cell to get its slider back/g)?.length == 4`))
	photograph(t, browser, "sliders-reopened")

	// The kernel lets go of a slider whose output is cleared.
	const widgets = `window.widgets = -1, ` + session + `.session.kernel.
		requestCommInfo({}).then(reply => widgets = Object.keys(reply.content.comms).length)`
	perform(t, browser, "notebook:run-all-cells")
	check(t, waitFor(browser, `document.querySelectorAll(".widget-slider").length == 4`))
	perform(t, browser, "notebook:clear-all-cell-outputs")
	const standIns = 4
	for tries, open := 0, -1; open != standIns; tries++ {
		if tries == 40 {
			t.Fatalf("%d comms are still open", open)
		}
		time.Sleep(500 * time.Millisecond)
		check(t, waitFor(browser, widgets))
		check(t, waitFor(browser, `widgets >= 0`))
		open = evaluate[int](t, browser, `widgets`)
	}
}
