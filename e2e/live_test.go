//go:build unix

package e2e

import (
	"context"
	"path/filepath"
	"testing"
	"time"
)

func TestLiveOutputsAreSteadyInJupyterLab(t *testing.T) {
	path := filepath.Join(t.TempDir(), "live.ipynb")
	text := writeNotebook(t, path, `wave := func(i int) *display.Figure {
	return display.Plot(0, 7, func(x float64) float64 { return math.Sin(x + float64(i)/10) }).Titled(fmt.Sprint("frame ", i))
}
for i := range display.Progress(5) {
	display.Clear()
	time.Sleep(300 * time.Millisecond)
	display.Show(wave(i))
}`, `for range display.Progress(20) {
	for range display.Progress(30) {
	}
}`, `out := display.Show(wave(0))
for i := range 500 {
	out.Update(wave(i))
}`)
	address, token := startLab(t, filepath.Dir(path))
	firstStatus(t, address)
	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	openNotebook(t, browser, address+"/lab/tree/live.ipynb?token="+token, text)

	check(t, waitFor(browser, `window.messages = [], `+session+`.iopubMessage.
		connect((_, message) => messages.push(message))`))
	perform(t, browser, "notebook:run-all-cells")
	shows := func(cell int, title string) string {
		return `(images => images.length == 1 && decodeURIComponent(images[0].src).includes("` + title + `"))(` +
			cellAt(cell) + `.querySelectorAll("img"))`
	}
	check(t, waitFor(browser, shows(0, "frame 4")+` && `+cellAt(0)+`.innerText.includes("5 of 5")`))
	check(t, waitFor(browser, cellAt(1)+`.innerText.match(/\d+ of \d+/g)?.join() == "20 of 20,30 of 30"`))
	check(t, waitFor(browser, shows(2, "frame 499")))
	if evaluate[bool](t, browser, `messages.some(m => m.header.msg_type == "clear_output" && !m.content.wait)`) {
		t.Error("a cell was left blank until its next picture")
	}
	if frames := evaluate[int](t, browser, `messages.filter(m => m.content.data?.["image/png"]).length`); frames > 250 {
		t.Errorf("%d frames were drawn", frames)
	}
	photographThemes(t, browser, "live")
}
