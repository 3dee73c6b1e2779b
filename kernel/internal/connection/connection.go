// Package connection reads the file in which Jupyter tells a kernel where to listen.
package connection

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/nabla-go/nabla/internal/base/textfile"
)

const maxFileSize = 1 << 20

// Info is the content of a connection file.
type Info struct {
	Transport   string `json:"transport"`
	IP          string `json:"ip"`
	ShellPort   int    `json:"shell_port"`
	ControlPort int    `json:"control_port"`
	StdinPort   int    `json:"stdin_port"`
	IOPubPort   int    `json:"iopub_port"`
	HBPort      int    `json:"hb_port"`
	Scheme      string `json:"signature_scheme"`
	// Key is a pointer because "" turns signing off, which must not happen by omission.
	Key      *string `json:"key"`
	CurveKey string  `json:"curve_secretkey"`
}

// Read loads and checks a connection file. The caller adds the path to an error.
func Read(path string) (Info, error) {
	info := Info{Transport: "tcp", Scheme: "hmac-sha256"}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return info, err
	}
	if err := json.Unmarshal(text, &info); err != nil {
		return info, textfile.ExplainJSON(text, err)
	}
	return info, info.check()
}

func (i Info) check() error {
	switch {
	case i.Transport != "tcp" && i.Transport != "ipc":
		return fmt.Errorf(`"transport" is %q, not "tcp" or "ipc"`, i.Transport)
	case i.IP == "":
		return errors.New(`"ip" is missing`)
	case i.Key == nil:
		return errors.New(`"key" is missing`)
	case i.CurveKey != "":
		return errors.New("it asks for CURVE encryption, which nabla does not have")
	}
	used := map[int]string{}
	for _, port := range []struct {
		name   string
		number int
	}{
		{"shell_port", i.ShellPort}, {"control_port", i.ControlPort}, {"stdin_port", i.StdinPort},
		{"iopub_port", i.IOPubPort}, {"hb_port", i.HBPort},
	} {
		if port.number < 1 || port.number > 65535 {
			return fmt.Errorf("%q is missing, or not from 1 to 65535", port.name)
		}
		if other, taken := used[port.number]; taken {
			return fmt.Errorf("%q and %q are both %d", other, port.name, port.number)
		}
		used[port.number] = port.name
	}
	return nil
}

// Address returns the arguments of net.Listen for one of the ports.
func (i Info) Address(port int) (network, address string) {
	if i.Transport == "ipc" {
		return "unix", i.IP + "-" + strconv.Itoa(port)
	}
	if i.IP == "*" {
		return "tcp", ":" + strconv.Itoa(port)
	}
	return "tcp", net.JoinHostPort(i.IP, strconv.Itoa(port))
}
