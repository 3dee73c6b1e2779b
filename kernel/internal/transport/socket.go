// Package transport serves ZeroMQ sockets so that no peer can disturb another.
//
// It takes the handshake and the parsing from zmq4, but not its socket types:
// with those, one silent peer blocks all others and one bad frame ends the
// process. Here each peer has its own goroutines and a bounded queue.
package transport

import (
	"errors"
	"io/fs"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

const (
	handshakeTimeout = 10 * time.Second
	// lingerTimeout is how long Close waits for peers to take what is queued for them.
	lingerTimeout = 500 * time.Millisecond
	acceptPause   = 50 * time.Millisecond
)

// A Handler takes one message. Each peer's messages come in order, on a
// goroutine that serves that peer alone.
type Handler func(from *Peer, frames [][]byte)

// A Socket listens at one address.
type Socket struct {
	listener net.Listener

	mu     sync.Mutex
	peers  map[*Peer]bool
	closed bool
}

// Listen binds an address. Peers wait there until Serve is called.
func Listen(network, address string) (*Socket, error) {
	if network == "unix" {
		// A kernel that was killed leaves its socket files behind.
		if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(address)
		}
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	return &Socket{listener: listener, peers: map[*Peer]bool{}}, nil
}

// Serve accepts peers, as a socket of the given type, until Close.
func (s *Socket) Serve(kind zmq4.SocketType, handle Handler) {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause) // out of file descriptors, until some peer leaves
		default:
			go s.servePeer(conn, kind, handle)
		}
	}
}

func (s *Socket) servePeer(conn net.Conn, kind zmq4.SocketType, handle Handler) {
	peer := newPeer(conn)
	peer.socket = s
	defer peer.drop()
	if peer.greet(kind) != nil || !s.join(peer) {
		return
	}
	defer s.leave(peer)
	for {
		frames, err := peer.receive()
		if err != nil {
			return
		}
		handle(peer, frames)
	}
}

func (s *Socket) join(peer *Peer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.peers[peer] = true
	}
	return !s.closed
}

func (s *Socket) leave(peer *Peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.peers, peer)
}

// Find returns the newest peer with this identity, or nil.
func (s *Socket) Find(identity string) *Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	var newest *Peer
	for peer := range s.peers {
		if peer.identity == identity && (newest == nil || peer.connected.After(newest.connected)) {
			newest = peer
		}
	}
	return newest
}

// Close stops listening, and gives the peers a moment to take what is queued.
func (s *Socket) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	s.closed = true
	peers := slices.Collect(maps.Keys(s.peers))
	s.mu.Unlock()
	deadline := time.Now().Add(lingerTimeout)
	for _, peer := range peers {
		peer.finish(deadline)
	}
	for _, peer := range peers {
		<-peer.Gone()
	}
}
