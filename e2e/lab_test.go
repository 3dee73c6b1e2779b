//go:build unix

package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/nabla-go/nabla/notebooks"
)

const (
	tour = "01-tour.ipynb"
	// complaint selects an error or a warning on the page.
	complaint = "[data-mime-type='application/vnd.jupyter.error'], [data-mime-type='application/vnd.jupyter.stderr']"
)

// startLab runs "nabla lab" in dir, and returns the address and the token that it prints.
func startLab(t *testing.T, dir string) (address, token string) {
	t.Helper()
	lab := command(t.Context(), program, "lab", dir, "--", "--no-browser", "--expose-app-in-browser",
		"--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	// Otherwise the page would open with the tabs and the theme of an earlier test.
	lab.Env = append(lab.Env, "JUPYTERLAB_WORKSPACES_DIR="+t.TempDir(), "JUPYTERLAB_SETTINGS_DIR="+t.TempDir())
	lab.Cancel = func() error { return lab.Process.Signal(syscall.SIGTERM) }
	lab.WaitDelay = 20 * time.Second
	stderr, err := lab.StderrPipe()
	check(t, err)
	check(t, lab.Start())
	t.Cleanup(func() { _ = lab.Wait() })
	link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/lab/tree/\S+\?token=(\w+)`)
	for lines := bufio.NewScanner(stderr); lines.Scan(); t.Log(lines.Text()) {
		if found := link.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return found[1], found[2]
		}
	}
	t.Fatal("JupyterLab gave no link")
	return "", ""
}

// firstStatus keeps asking, since JupyterLab prints its link a moment before it listens.
func firstStatus(t *testing.T, url string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			defer response.Body.Close()
			return response.StatusCode
		}
		if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}

func openBrowser(t *testing.T) context.Context {
	t.Helper()
	// The window is tall because JupyterLab draws only the cells in view.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1200, 5600), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if path, err := exec.LookPath("chromium"); err == nil {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopProcess)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	check(t, chromedp.Do(ctx))
	return ctx
}

func waitFor(ctx context.Context, condition string) error {
	_, err := chromedp.Run(ctx, chromedp.Poll[bool]("Boolean(("+condition+"))",
		chromedp.WithPollingInterval(200*time.Millisecond), chromedp.WithPollingTimeout(2*time.Minute)))
	if err != nil {
		page, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.innerText.slice(0, 4000)`))
		return fmt.Errorf("waiting for %s: %w\nThe page says: %q", condition, err, page)
	}
	return nil
}

// openNotebook waits for the kernel, and for all the code cells in the notebook's text.
func openNotebook(t *testing.T, browser context.Context, link string, text []byte) {
	t.Helper()
	check(t, chromedp.Do(browser, chromedp.Navigate(link)))
	check(t, waitFor(browser, fmt.Sprintf(`document.querySelectorAll(".jp-CodeCell .jp-InputPrompt").length == %d &&
		document.querySelector(".jp-Toolbar-kernelName")?.textContent == "Go (nabla)" &&
		document.querySelector(".jp-Notebook-ExecutionIndicator[data-status=idle]") &&
		!document.querySelector("#jupyterlab-splash")`, strings.Count(string(text), `"cell_type": "code"`))))
}

// perform runs one of JupyterLab's commands to its end.
func perform(t *testing.T, browser context.Context, name string) {
	t.Helper()
	_, err := chromedp.Run(browser, chromedp.Evaluate[bool](
		fmt.Sprintf(`window.done = false, jupyterapp.commands.execute(%q).finally(() => window.done = true), true`, name)))
	check(t, errors.Join(err, waitFor(browser, "window.done")))
}

func wantOutputs(t *testing.T, browser context.Context, when string) {
	t.Helper()
	// JupyterLab draws outputs when it is idle. If they never come, the report below says which.
	_ = waitFor(browser, `document.querySelectorAll(".jp-OutputArea-output img").length >= 4 && [...document.images].every(image => image.complete)`)
	page, err := chromedp.Run(browser, chromedp.Evaluate[struct {
		Outputs                  []string
		Pictures, Tables, Errors int
	}](`({
		Outputs: [...document.querySelectorAll(".jp-OutputArea-output")].map(output => output.innerText),
		Pictures: [...document.querySelectorAll(".jp-OutputArea-output img")].filter(img => img.naturalWidth > 0).length,
		Tables: document.querySelectorAll(".jp-OutputArea-output table").length,
		Errors: document.querySelectorAll("`+complaint+`").length,
	})`))
	check(t, err)
	hasGradient := len(page.Outputs) > 0 && strings.HasPrefix(page.Outputs[0], "0.07700375373139")
	if !hasGradient || page.Pictures != 4 || page.Tables == 0 || page.Errors > 0 {
		t.Errorf("%s: want the gradient, two graphs, two plots, a table and no error; the page has %+v", when, page)
	}
}

func TestTheTourRunsInJupyterLab(t *testing.T) {
	address, token := startLab(t, t.TempDir())
	if status := firstStatus(t, address+"/api/contents"); status != http.StatusForbidden {
		t.Errorf("without the token, the status is %d", status)
	}

	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	defer func() { check(t, saveScreenshot(browser)) }()
	text, err := notebooks.FS.ReadFile(tour)
	check(t, err)
	openNotebook(t, browser, address+"/?token="+token, text) // which leads to the tour
	wantOutputs(t, browser, "as saved, and so untrusted")
	perform(t, browser, "notebook:clear-all-cell-outputs")
	check(t, waitFor(browser, `!document.querySelector(".jp-OutputArea-output")`))
	perform(t, browser, "notebook:run-all-cells")
	wantOutputs(t, browser, "after a run")
}

// saveScreenshot writes the page to $NABLA_SCREENSHOT, if that is set.
func saveScreenshot(browser context.Context) error {
	path := os.Getenv("NABLA_SCREENSHOT")
	if path == "" {
		return nil
	}
	picture, err := chromedp.Run(browser, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(path, picture, 0o600)
}
