package transport

import (
	"bytes"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/go-zeromq/zmq4"
)

// opening is the greeting and READY of a DEALER.
var opening = slices.Concat([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL"), make([]byte, 48),
	[]byte("\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"))

// recorded is a connection that plays back bytes, and ignores what it is sent.
type recorded struct {
	net.Conn
	io.Reader
}

func (r recorded) Read(p []byte) (int, error) { return r.Reader.Read(p) }
func (recorded) Write(p []byte) (int, error)  { return len(p), nil }

func receiveAll(stream []byte) (messages [][][]byte) {
	conn, _ := net.Pipe()
	socket := &Socket{peers: map[*Peer]bool{}}
	socket.servePeer(recorded{conn, bytes.NewReader(stream)}, zmq4.Router, func(_ *Peer, frames [][]byte) {
		messages = append(messages, frames)
	})
	return messages
}

func TestFramesSurviveAndPingsAreSkipped(t *testing.T) {
	want := [][]byte{{}, bytes.Repeat([]byte("a"), 255), bytes.Repeat([]byte("b"), 256), make([]byte, 1<<20)}
	got := receiveAll(slices.Concat(opening, []byte("\x04\x07\x04PING\x00\x00"), encode(want)))
	if len(got) != 1 || !slices.EqualFunc(got[0], want, bytes.Equal) {
		t.Errorf("got %d messages, or other frames", len(got))
	}
}

func TestAPeerThatNeverReadsIsDropped(t *testing.T) {
	conn, _ := net.Pipe()
	peer, message := newPeer(conn), make([]byte, 1<<20)
	for range maxBacklog>>20 + 2 {
		peer.enqueue(message)
	}
	select {
	case <-peer.Gone():
	default:
		t.Error("its queue grew past the limit")
	}
}

func FuzzStream(f *testing.F) {
	f.Add(slices.Concat(opening, encode([][]byte{[]byte("a"), make([]byte, 300)})))
	f.Add(slices.Concat(opening, []byte("\x02\x00\x00\x01\x00\x00\x00\x00\x00")))
	f.Add(slices.Concat(opening, []byte("\x04\x05\x04PING")))
	f.Add(opening[:len(opening)-8])
	f.Fuzz(func(t *testing.T, stream []byte) {
		size := 0
		for _, frames := range receiveAll(stream) {
			size += len(slices.Concat(frames...))
		}
		if size > len(stream) {
			t.Errorf("%d bytes gave messages of %d", len(stream), size)
		}
	})
}
