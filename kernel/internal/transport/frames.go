package transport

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

// The layout of ZMTP 3.0.
const (
	greetingSize    = 64
	shortHeaderSize = 2
	longHeaderSize  = 9
	flagMore        = 1
	flagLong        = 2
)

const (
	maxRequestSize = 64 << 20
	// maxNoteSize bounds handshakes, subscriptions and heartbeats.
	maxNoteSize = 64 << 10
	maxFrames   = 1 << 12
)

var errTooLarge = errors.New("message too large")

// encode lays a message out once, so that subscribers can share its bytes and
// it leaves in one write.
func encode(frames [][]byte) []byte {
	size := 0
	for _, frame := range frames {
		size += longHeaderSize + len(frame)
	}
	data := make([]byte, 0, size)
	for i, frame := range frames {
		var flags byte
		if i < len(frames)-1 {
			flags = flagMore
		}
		if len(frame) > 0xff {
			data = binary.BigEndian.AppendUint64(append(data, flags|flagLong), uint64(len(frame)))
		} else {
			data = append(data, flags, byte(len(frame)))
		}
		data = append(data, frame...)
	}
	return data
}

// A guard stands between zmq4 and a connection. zmq4 allocates whatever size
// a frame claims, so it sees only frames that are within the limit and have
// arrived whole. What it writes (its handshake, answers to pings) is queued in
// one piece when it next reads, so that it cannot land inside another message.
type guard struct {
	net.Conn
	source  *bufio.Reader
	enqueue func([]byte)
	limit   uint64

	greeted bool
	checked bytes.Buffer
	written []byte
	// size and frames count the message so far.
	size   uint64
	frames int
}

func newGuard(conn net.Conn, enqueue func([]byte)) *guard {
	return &guard{Conn: conn, source: bufio.NewReader(conn), enqueue: enqueue, limit: maxNoteSize}
}

func (g *guard) Write(p []byte) (int, error) {
	g.written = append(g.written, p...)
	return len(p), nil
}

func (g *guard) Read(p []byte) (int, error) {
	if g.written != nil {
		g.enqueue(g.written)
		g.written = nil
	}
	if g.checked.Len() == 0 {
		if g.checked.Cap() > maxNoteSize {
			g.checked = bytes.Buffer{}
		}
		size, err := g.nextSize()
		if err != nil {
			return 0, err
		}
		if _, err := io.CopyN(&g.checked, g.source, size); err != nil {
			return 0, err
		}
	}
	return g.checked.Read(p)
}

// nextSize returns the length of the greeting, or of the next frame with its header.
func (g *guard) nextSize() (int64, error) {
	if !g.greeted {
		g.greeted = true
		return greetingSize, nil
	}
	header, err := g.source.Peek(shortHeaderSize)
	if err != nil {
		return 0, err
	}
	body := uint64(header[1])
	if header[0]&flagLong != 0 {
		if header, err = g.source.Peek(longHeaderSize); err != nil {
			return 0, err
		}
		body = binary.BigEndian.Uint64(header[1:])
	}
	if body > g.limit-g.size || g.frames == maxFrames {
		return 0, errTooLarge
	}
	g.size, g.frames = g.size+body, g.frames+1
	if header[0]&flagMore == 0 {
		g.size, g.frames = 0, 0
	}
	return int64(len(header)) + int64(body), nil
}
