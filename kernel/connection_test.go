package kernel_test

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/script"
	"github.com/nabla-go/nabla/kernel"
)

func TestABadConnectionFileIsNamedWithItsCause(t *testing.T) {
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer busy.Close()
	port := strconv.Itoa(busy.Addr().(*net.TCPAddr).Port)
	with := func(fields string) string {
		return `{"ip":"127.0.0.1","key":"k","shell_port":1,"control_port":2,"stdin_port":3,"hb_port":4,"iopub_port":` + port + fields + `}`
	}
	for content, cause := range map[string]string{
		"":                                 "it is empty",
		"{\n\"ip\": nope}":                 "not valid JSON: line 2",
		"[]":                               "not an object",
		"{}":                               `"ip" is missing`,
		with(`,"key":null`):                `"key" is missing`,
		with(`,"shell_port":"1"`):          `"shell_port" cannot be a JSON string`,
		with(`,"hb_port":70000`):           `"hb_port" is missing, or not from 1 to 65535`,
		with(`,"hb_port":1`):               `"shell_port" and "hb_port" are both 1`,
		with(`,"transport":"udp"`):         `"transport" is "udp"`,
		with(`,"signature_scheme":"none"`): `"signature_scheme" is "none"`,
		with(`,"curve_secretkey":"x"`):     "CURVE",
		with(""):                           port,
	} {
		path := filepath.Join(t.TempDir(), "kernel.json")
		check(t, os.WriteFile(path, []byte(content), 0o600))
		err := kernel.Serve(t.Context(), path, script.Evaluator{})
		if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one line with %q", content, err, cause)
		}
	}
}
