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
)

// startLab runs "nabla lab", and returns the address and the token that it prints.
func startLab(t *testing.T) (address, token string) {
	t.Helper()
	lab := command(t.Context(), program, "lab", t.TempDir(), "--", "--no-browser",
		"--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	lab.Cancel = func() error { return lab.Process.Signal(syscall.SIGTERM) }
	lab.WaitDelay = 20 * time.Second
	stderr, err := lab.StderrPipe()
	check(t, err)
	check(t, lab.Start())
	t.Cleanup(func() { _ = lab.Wait() })
	link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/lab\?token=(\w+)`)
	for lines := bufio.NewScanner(stderr); lines.Scan(); t.Log(lines.Text()) {
		if found := link.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return found[1], found[2]
		}
	}
	t.Fatal("JupyterLab gave no link")
	return "", ""
}

func openBrowser(t *testing.T) context.Context {
	t.Helper()
	// The window is tall because JupyterLab draws only the cells in view.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1200, 7000), chromedp.WSURLReadTimeout(time.Minute),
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
	_, err := chromedp.Run(ctx, chromedp.Poll[bool]("Boolean("+condition+")",
		chromedp.WithPollingInterval(200*time.Millisecond), chromedp.WithPollingTimeout(2*time.Minute)))
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", condition, err)
	}
	return nil
}

func runAllCells(browser context.Context, link string) error {
	ctx, cancel := context.WithTimeout(browser, 5*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate(link)); err != nil {
		return err
	}
	if err := waitFor(ctx, `document.body.innerText.includes("Go (nabla) | Idle") && !document.querySelector("#jupyterlab-splash")`); err != nil {
		return err
	}
	if err := chromedp.Do(ctx,
		chromedp.Click(`//div[@class="lm-MenuBar-itemLabel" and text()="Run"]`),
		chromedp.Click(`//li[@data-command="runmenu:run-all"]`),
	); err != nil {
		return err
	}
	return waitFor(ctx, `document.querySelector("[data-mime-type='application/vnd.jupyter.error']") ||
		[...document.querySelectorAll(".jp-CodeCell .jp-InputPrompt")].every(prompt => /\d/.test(prompt.textContent))`)
}

func TestTheTourRunsInJupyterLab(t *testing.T) {
	address, token := startLab(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/api/contents", nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("without the token, the answer is %s", response.Status)
	}

	browser := openBrowser(t)
	check(t, errors.Join(runAllCells(browser, address+"/lab/tree/01-tour.ipynb?token="+token), saveScreenshot(browser)))
	page, err := chromedp.Run(browser, chromedp.Evaluate[struct {
		Outputs        []string
		Graphs, Errors int
	}](`({
		Outputs: [...document.querySelectorAll(".jp-OutputArea-output")].map(output => output.innerText),
		Graphs: [...document.querySelectorAll(".jp-OutputArea-output img[alt^='graph of a program']")].filter(img => img.naturalWidth > 0).length,
		Errors: document.querySelectorAll("[data-mime-type='application/vnd.jupyter.error']").length,
	})`))
	check(t, err)
	if len(page.Outputs) == 0 || !strings.HasPrefix(page.Outputs[0], "0.07700375373139") || page.Graphs == 0 || page.Errors > 0 {
		t.Errorf("want the gradient, a graph and no error; the page has %+v", page)
	}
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
