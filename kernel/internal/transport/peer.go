package transport

import (
	"cmp"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// maxBacklog is how many bytes a peer may leave unread before it is
// disconnected. A ZeroMQ client then connects again by itself.
const maxBacklog = 128 << 20

// A Peer is one connection to a Socket.
type Peer struct {
	socket    *Socket
	conn      net.Conn
	zmq       *zmq4.Conn
	identity  string
	connected time.Time

	wake     chan struct{}
	gone     chan struct{}
	dropOnce sync.Once

	mu        sync.Mutex
	queue     net.Buffers
	backlog   int
	finishing bool
	topics    map[string]bool
}

func newPeer(conn net.Conn) *Peer {
	p := &Peer{conn: conn, connected: time.Now(), wake: make(chan struct{}, 1), gone: make(chan struct{}), topics: map[string]bool{}}
	go p.write()
	return p
}

// Identity is the name that the peer gave itself, which may be "".
func (p *Peer) Identity() string { return p.identity }

// Gone is closed when the connection has ended.
func (p *Peer) Gone() <-chan struct{} { return p.gone }

// Send queues a message. It never blocks.
func (p *Peer) Send(frames [][]byte) { p.enqueue(encode(frames)) }

// Reply queues a message for the client, as a ROUTER does: on its newest connection, which may not be p.
func (p *Peer) Reply(frames [][]byte) {
	if p.identity != "" {
		p = cmp.Or(p.socket.Find(p.identity), p)
	}
	p.Send(frames)
}

// SameClient reports whether two connections are one, or have one identity.
func (p *Peer) SameClient(other *Peer) bool {
	return p == other || p.identity != "" && p.identity == other.identity
}

func (p *Peer) greet(kind zmq4.SocketType) (err error) {
	defer recoverAsError(&err)
	_ = p.conn.SetReadDeadline(time.Now().Add(handshakeTimeout))
	guard := newGuard(p.conn, p.enqueue)
	if p.zmq, err = zmq4.Open(guard, null.Security(), kind, nil, true, nil); err != nil {
		return err
	}
	if kind == zmq4.Router {
		guard.limit = maxRequestSize
	}
	p.identity = p.zmq.Peer.Meta["Identity"]
	return p.conn.SetReadDeadline(time.Time{})
}

func (p *Peer) receive() (frames [][]byte, err error) {
	defer recoverAsError(&err)
	for {
		message, err := p.zmq.RecvMsg()
		if err != nil || message.Type != zmq4.CmdMsg {
			return message.Frames, err
		}
	}
}

// recoverAsError is needed because zmq4 panics on some malformed input.
func recoverAsError(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("malformed ZMTP: %v", r)
	}
}

func (p *Peer) enqueue(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueueLocked(data)
}

func (p *Peer) enqueueLocked(data []byte) {
	if p.backlog > maxBacklog {
		p.queue = nil
		p.drop()
		return
	}
	p.queue = append(p.queue, data)
	p.backlog += len(data)
	p.wakeWriter()
}

// finish ends the connection once the queue is written, or at the deadline.
func (p *Peer) finish(deadline time.Time) {
	_ = p.conn.SetWriteDeadline(deadline)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finishing = true
	p.wakeWriter()
}

func (p *Peer) wakeWriter() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *Peer) write() {
	defer p.drop()
	for {
		select {
		case <-p.wake:
		case <-p.gone:
			return
		}
		p.mu.Lock()
		queue, finishing := p.queue, p.finishing
		p.queue = nil
		p.mu.Unlock()
		written, err := queue.WriteTo(p.conn)
		if err != nil || finishing {
			return
		}
		p.mu.Lock()
		p.backlog -= int(written)
		p.mu.Unlock()
	}
}

func (p *Peer) drop() {
	p.dropOnce.Do(func() {
		_ = p.conn.Close()
		close(p.gone)
	})
}
