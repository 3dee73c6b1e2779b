//go:build unix

package kernel_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/script"
	"github.com/nabla-go/nabla/kernel"
)

const asKernel = "NABLA_TEST_CONNECTION_FILE"

func TestMain(m *testing.M) {
	if file := os.Getenv(asKernel); file == "" {
		m.Run()
	} else if err := kernel.Serve(context.Background(), file, script.Evaluator{}); err != nil {
		log.Fatal(err)
	}
}

// spawn runs a kernel in a process of its own.
func spawn(t *testing.T, at address, environment ...string) (*exec.Cmd, *client) {
	t.Helper()
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env = append(process.Environ(), append(environment, asKernel+"="+at.file(), "GOMAXPROCS=2")...)
	check(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return process, connect(t, at)
}

func TestSIGINTInterruptsAndSIGTERMEndsTidily(t *testing.T) {
	at := newAddress(t)
	process, c := spawn(t, at)
	c.send(c.shell, "execute_request", object{"code": "wait"})
	c.await("execute_input")
	check(t, process.Process.Signal(os.Interrupt))
	wantJSON(t, c.expect(c.shell, "execute_reply").content["ename"], `"interrupt"`)

	check(t, process.Process.Signal(syscall.SIGTERM))
	check(t, process.Wait())
	if left, _ := filepath.Glob(filepath.Join(string(at), "*")); len(left) != 1 {
		t.Errorf("beside the connection file, it left %v", left)
	}
}

func TestTheRestartedKernelSaysOnceWhyTheLastOneDied(t *testing.T) {
	for code, want := range map[string]string{
		"crash": "crashed while it ran In[2]: fatal error: concurrent map writes",
		"wait":  "killed while it ran In[2]",
	} {
		at := newAddress(t)
		process, c := spawn(t, at)
		c.execute("value 1")
		c.send(c.shell, "execute_request", object{"code": "display running\n" + code})
		if code == "wait" {
			c.await("display_data")
			check(t, process.Process.Kill())
		}
		if process.Wait() == nil {
			t.Fatal("the kernel did not die")
		}

		_, c = spawn(t, at)
		if _, outputs := c.execute("value 1"); !strings.Contains(printed(outputs, "stderr"), want) {
			t.Errorf("got %v, want %q", outputs, want)
		}
		_, outputs := c.execute("value 1")
		wantJSON(t, printed(outputs, "stderr"), `""`)
	}
}

func TestTheKernelEndsWithItsParent(t *testing.T) {
	jupyter := exec.CommandContext(t.Context(), "sleep", "60")
	check(t, jupyter.Start())
	process, c := spawn(t, newAddress(t), "JPY_PARENT_PID="+strconv.Itoa(jupyter.Process.Pid))
	c.execute("value 1")
	check(t, jupyter.Process.Kill())
	_ = jupyter.Wait()
	check(t, process.Wait())
}
