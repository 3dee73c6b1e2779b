package kernel_test

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"github.com/nabla-go/nabla/internal/jupyter/script"
	"github.com/nabla-go/nabla/kernel"
)

const (
	key      = "secret"
	patience = 30 * time.Second
)

type object = map[string]any

var channels = []string{"shell", "control", "stdin", "iopub", "hb"}

// An address is the folder of a kernel's connection file and ipc sockets.
type address string

func newAddress(t *testing.T) address {
	t.Helper()
	dir, err := os.MkdirTemp("", "nabla") // t.TempDir is too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	info := object{"transport": "ipc", "ip": filepath.Join(dir, "k"), "key": key}
	for i, channel := range channels {
		info[channel+"_port"] = i + 1
	}
	check(t, os.WriteFile(address(dir).file(), encode(t, info), 0o600))
	return address(dir)
}

func (a address) file() string { return filepath.Join(string(a), "kernel.json") }

// serve runs a kernel until the test ends. The channel is closed when it has stopped.
func serve(t *testing.T) (address, <-chan struct{}) {
	t.Helper()
	at, stopped := newAddress(t), make(chan struct{})
	go func() {
		defer close(stopped)
		if err := kernel.Serve(t.Context(), at.file(), script.Evaluator{}); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-stopped })
	return at, stopped
}

func (a address) dial(t *testing.T, channel string) net.Conn {
	t.Helper()
	path := filepath.Join(string(a), "k-"+strconv.Itoa(slices.Index(channels, channel)+1))
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(context.Background(), "unix", path)
		if err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			check(t, conn.SetDeadline(time.Now().Add(patience)))
			return conn
		}
		if time.Since(start) > patience {
			t.Fatal(err)
		}
	}
}

func handshake(t *testing.T, conn net.Conn, kind zmq4.SocketType, identity string) *zmq4.Conn {
	t.Helper()
	socket, err := zmq4.Open(conn, null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	check(t, err)
	return socket
}

// A client speaks the protocol with none of the kernel's code.
type client struct {
	t                            *testing.T
	shell, control, stdin, iopub *zmq4.Conn
}

type message struct {
	id, kind, parent string
	content          object
}

func connect(t *testing.T, at address) *client {
	t.Helper()
	return connectAs(t, at, rand.Text())
}

func connectAs(t *testing.T, at address, identity string) *client {
	t.Helper()
	open := func(channel string, kind zmq4.SocketType) *zmq4.Conn {
		return handshake(t, at.dial(t, channel), kind, identity)
	}
	c := &client{t, open("shell", zmq4.Dealer), open("control", zmq4.Dealer), open("stdin", zmq4.Dealer), open("iopub", zmq4.Sub)}
	check(t, c.iopub.SendMsg(zmq4.NewMsg([]byte{1})))
	c.expect(c.iopub, "iopub_welcome")
	return c
}

func start(t *testing.T) *client {
	t.Helper()
	at, _ := serve(t)
	return connect(t, at)
}

func sign(parts [][]byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(slices.Concat(parts...))
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (c *client) frames(kind string, parent object, content any) (frames [][]byte, id string) {
	id = rand.Text()
	parts := [][]byte{encode(c.t, object{"msg_id": id, "msg_type": kind}), encode(c.t, parent), []byte("{}"), encode(c.t, content)}
	return append([][]byte{[]byte("<IDS|MSG>"), sign(parts)}, parts...), id
}

func (c *client) sendFrames(socket *zmq4.Conn, frames [][]byte) {
	check(c.t, socket.SendMsg(zmq4.NewMsgFrom(frames...)))
}

func (c *client) send(socket *zmq4.Conn, kind string, content any) (id string) {
	frames, id := c.frames(kind, object{}, content)
	c.sendFrames(socket, frames)
	return id
}

func (c *client) receive(socket *zmq4.Conn) message {
	c.t.Helper()
	received, err := socket.RecvMsg()
	check(c.t, err)
	parts := received.Frames[len(received.Frames)-4:]
	if !hmac.Equal(received.Frames[len(received.Frames)-5], sign(parts)) {
		c.t.Fatalf("wrong signature on %s", parts[0])
	}
	var header, parent struct {
		ID   string `json:"msg_id"`
		Kind string `json:"msg_type"`
	}
	var content object
	check(c.t, json.Unmarshal(parts[0], &header))
	check(c.t, json.Unmarshal(parts[1], &parent))
	check(c.t, json.Unmarshal(parts[3], &content))
	return message{header.ID, header.Kind, parent.ID, content}
}

func (c *client) expect(socket *zmq4.Conn, kind string) message {
	c.t.Helper()
	m := c.receive(socket)
	if m.kind != kind {
		c.t.Fatalf("got %s %v, want %s", m.kind, m.content, kind)
	}
	return m
}

// await skips what is published until a message of this kind.
func (c *client) await(kind string) message {
	for {
		if m := c.receive(c.iopub); m.kind == kind {
			return m
		}
	}
}

// outputs returns what is published for a request, up to the status idle.
func (c *client) outputs(id string) (outputs []message) {
	for {
		switch m := c.receive(c.iopub); {
		case m.parent != id:
		case m.content["execution_state"] == "idle":
			return outputs
		case m.kind != "status":
			outputs = append(outputs, m)
		}
	}
}

func (c *client) ask(name string, content any) (reply object, outputs []message) {
	c.t.Helper()
	id := c.send(c.shell, name+"_request", content)
	outputs = c.outputs(id)
	m := c.expect(c.shell, name+"_reply")
	if m.parent != id {
		c.t.Fatalf("the reply %v answers another request", m)
	}
	return m.content, outputs
}

func (c *client) execute(code string) (reply object, outputs []message) {
	c.t.Helper()
	return c.ask("execute", object{"code": code, "stop_on_error": false})
}

func kinds(messages []message) (names []string) {
	for _, m := range messages {
		names = append(names, m.kind)
	}
	return names
}

func printed(messages []message, stream string) string {
	var text strings.Builder
	for _, m := range messages {
		if m.content["name"] == stream {
			text.WriteString(m.content["text"].(string))
		}
	}
	return text.String()
}

func encode(t *testing.T, v any) []byte {
	t.Helper()
	text, err := json.Marshal(v)
	check(t, err)
	return text
}

// wantJSON compares got with JSON whose keys are in order.
func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	if text := string(encode(t, got)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
