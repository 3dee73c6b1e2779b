//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestASliderRedrawsOnVoilasFirstLoad(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("testdata", "sliders.ipynb"))
	check(t, err)
	path := filepath.Join(t.TempDir(), "sliders.ipynb")
	check(t, os.WriteFile(path, text, 0o600))
	port := freePort(t)
	voila := command(t.Context(), filepath.Join(os.Getenv("NABLA_TEST_CLASS"), "voila"), path,
		"--no-browser", "--Voila.ip=127.0.0.1", fmt.Sprint("--port=", port))
	voila.Cancel = func() error { return voila.Process.Signal(syscall.SIGTERM) }
	voila.WaitDelay = 20 * time.Second
	check(t, voila.Start())
	t.Cleanup(func() { _ = voila.Wait() })
	address := fmt.Sprint("http://127.0.0.1:", port)
	firstStatus(t, address+"/api/kernelspecs")

	browser, cancel := context.WithTimeout(openBrowser(t), 8*time.Minute)
	defer cancel()
	check(t, chromedp.Do(browser, chromedp.Navigate(address)))
	const picture = `document.querySelector(".jp-OutputArea-output img")`
	check(t, waitFor(browser, `window.first = `+picture+`?.src`))
	dragToEnd(t, browser, 0)
	check(t, waitFor(browser, picture+`.src != window.first && document.body.innerText.includes("waves = 9")`))
	dragToEnd(t, browser, 3)
	check(t, waitFor(browser, `document.body.innerText.match(/terms: \d+/g)?.join() == "terms: 15" &&
		document.querySelectorAll(".jp-OutputArea-output img").length == 2`))
	photograph(t, browser, "voila")
}
