//go:build unix

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// look returns a picture of an element.
func look(t *testing.T, browser context.Context, element string) []byte {
	t.Helper()
	check(t, waitFor(browser, `document.querySelector("#watched")?.removeAttribute("id"), `+element+`.id = "watched"`))
	picture, err := chromedp.Run(browser, chromedp.Screenshot("#watched"))
	check(t, err)
	return picture
}

// stepThrough presses a stepper's buttons in bursts, which a browser takes for triple clicks.
func stepThrough(t *testing.T, browser context.Context) {
	t.Helper()
	check(t, waitFor(browser, `(window.stepper = document.querySelector(".jp-OutputArea details")) && (stepper.open = true)`))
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
	const outputs = `stepper.closest(".jp-OutputArea")`
	clicked := look(t, browser, outputs)
	check(t, waitFor(browser, `getSelection().removeAllRanges(), true`))
	if !bytes.Equal(clicked, look(t, browser, outputs)) {
		t.Error("the clicks have selected something")
	}
	// The last picture has the box that is lit, though the whole graph is several windows high.
	check(t, waitFor(browser, fmt.Sprintf(`stepper.offsetHeight < 500 &&
		atob(stepper.querySelector("img[alt='step %d']").src.split(",")[1]).includes("#fff3a3")`, step)))
}

func watchTheAnimation(t *testing.T, browser context.Context) {
	t.Helper()
	film := cellAt(0) + `.querySelector("img")`
	check(t, waitFor(browser, film+`?.naturalWidth > 0`))
	first := look(t, browser, film)
	for range 20 {
		time.Sleep(150 * time.Millisecond)
		if !bytes.Equal(first, look(t, browser, film)) {
			return
		}
	}
	t.Error("the animation stands still")
}

func TestTheStepperAndAnAnimationWorkWithoutAKernel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "moving.ipynb")
	writeNotebook(t, path, `display.Animate(12, func(i int) any {
	return display.Plot(0, 7, func(x float64) float64 { return float64(i+1) * math.Sin(x-float64(i)/2) })
})`, `func chain(x float64) float64 {
	for range 10 {
		x = math.Sin(x)*1.1 + 0.1
	}
	return x
}
Explain(chain, 1)`)
	runNotebook(t, path)
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(1000, 4500)))
	openUntrusted(t, browser, address+"/lab/tree/moving.ipynb?token="+token, path)
	watchTheAnimation(t, browser)
	stepThrough(t, browser)
	photographThemes(t, browser, "stepper")

	browser, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(1000, 4500)))
	openExported(t, browser, path)
	watchTheAnimation(t, browser)
	stepThrough(t, browser)
}
