package kernel_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/go-zeromq/zmq4"
)

func TestForgedRepeatedAndTruncatedMessagesAreDropped(t *testing.T) {
	c := start(t)
	genuine, id := c.frames("execute_request", object{}, object{"code": "value 1"})
	forged := slices.Clone(genuine)
	forged[5] = []byte(`{"code":"value 2"}`)
	unsigned := slices.Clone(forged)
	unsigned[1] = nil
	for _, frames := range [][][]byte{forged, unsigned, genuine[:4], genuine[1:], genuine, genuine} {
		c.sendFrames(c.shell, frames)
	}
	if m := c.expect(c.shell, "execute_reply"); m.parent != id {
		t.Errorf("got %v", m)
	}
	reply, _ := c.ask("history", object{"hist_access_type": "tail"})
	wantJSON(t, reply["history"], `[[1,1,"value 1"]]`)
}

func TestMalformedPeersAreHungUpOn(t *testing.T) {
	greeting := append([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL"), make([]byte, 48)...)
	huge := binary.BigEndian.AppendUint64([]byte{2}, 1<<40)
	at, _ := serve(t)
	for channel, kind := range map[string]zmq4.SocketType{
		"shell": zmq4.Dealer, "control": zmq4.Dealer, "stdin": zmq4.Dealer, "iopub": zmq4.Sub, "hb": zmq4.Req,
	} {
		for _, opening := range [][]byte{
			make([]byte, 200),
			slices.Concat(greeting, huge),
			slices.Concat(greeting, []byte("\x04\x08\x05READY\x0bS")),
			slices.Concat(greeting, []byte("\x04\x00")),
		} {
			wantHangUp(t, at.dial(t, channel), opening)
		}
		for _, message := range [][]byte{huge, slices.Repeat([]byte{1, 0}, 5000)} {
			conn := at.dial(t, channel)
			handshake(t, conn, kind, "")
			wantHangUp(t, conn, message)
		}
	}
	reply, _ := connect(t, at).execute("value 1")
	wantJSON(t, reply["status"], `"ok"`)
}

func wantHangUp(t *testing.T, conn net.Conn, data []byte) {
	t.Helper()
	_, _ = conn.Write(data) // the kernel may hang up first
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("still connected after %.80q", data)
	}
}

func TestSilentSlowAndDeadPeersDelayNobody(t *testing.T) {
	at, _ := serve(t)
	for _, channel := range channels {
		at.dial(t, channel)
	}
	slow, dead := connect(t, at), connect(t, at)
	// The replies and outputs of these far exceed a socket's buffer, and are never read.
	slow.send(slow.shell, "execute_request", object{"code": "megabytes 2", "user_expressions": object{"x": "value " + string(make([]byte, 1<<20))}})
	dead.send(dead.shell, "execute_request", object{"code": "megabytes 2"})
	check(t, errors.Join(dead.shell.Close(), dead.iopub.Close()))

	_, outputs := connect(t, at).execute("megabytes 2")
	wantJSON(t, len(printed(outputs, "stdout")), `2000000`)
}
