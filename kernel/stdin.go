package kernel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/kernel/internal/transport"
)

const (
	// A client's stdin connection may come up a little after its shell connection.
	stdinPatience = 2 * time.Second
	// returnPatience is how long a prompt waits for a client that has lost its connection.
	returnPatience = 5 * time.Second
	stdinPoll      = 10 * time.Millisecond
	// endOfInput is what a console sends for Ctrl-D.
	endOfInput = "\x04"
)

// A prompt is the one request for input that may be open at a time.
type prompt struct {
	turn chan struct{}

	mu     sync.Mutex
	asked  *transport.Peer
	id     string
	answer chan string
}

// Input asks the client that sent the cell for a line.
func (o *output) Input(ctx context.Context, text string) (string, error) {
	if o.mayAsk.Err() != nil {
		return "", outcome.ErrNoInput
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(o.mayAsk, func() { cancel(outcome.ErrNoInput) })()
	o.Await(ctx)
	return o.server.ask(ctx, o.request, text)
}

func (s *server) ask(ctx context.Context, r *request, text string) (string, error) {
	select {
	case s.prompt.turn <- struct{}{}:
		defer func() { <-s.prompt.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	peer := s.stdinPeer(ctx, r.from, stdinPatience)
	if peer == nil {
		return "", cmp.Or(context.Cause(ctx), outcome.ErrNoInput)
	}
	frames, id, err := s.codec.Encode(r.Route, r.Message, "input_request", object{"prompt": text, "password": false})
	if err != nil {
		return "", err
	}
	answer := s.prompt.open(peer, id)
	peer.Send(frames)
	for peer != nil {
		select {
		case line := <-answer:
			if line == endOfInput {
				return "", io.EOF
			}
			return line, nil
		case <-peer.Gone():
			if len(answer) == 0 {
				peer = s.stdinPeer(ctx, r.from, returnPatience)
			}
		case <-ctx.Done():
			peer = nil
		}
	}
	return "", cmp.Or(context.Cause(ctx), errors.New("the client left before it gave input"))
}

// stdinPeer waits for a client's stdin connection, which has the identity of its shell connection.
func (s *server) stdinPeer(ctx context.Context, shell *transport.Peer, patience time.Duration) *transport.Peer {
	for start := time.Now(); time.Since(start) < patience && ctx.Err() == nil; time.Sleep(stdinPoll) {
		if peer := s.stdin.Find(shell.Identity()); peer != nil {
			return peer
		}
	}
	return nil
}

func (p *prompt) open(peer *transport.Peer, id string) <-chan string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = peer
	p.id = id
	p.answer = make(chan string, 1)
	return p.answer
}

// deliver takes a message from the stdin channel. A late answer to a prompt
// that was interrupted must not be taken for the answer to the next one.
func (p *prompt) deliver(r *request) {
	var reply struct{ Value string }
	if r.Type != "input_reply" || r.parse(&reply) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked != nil && r.from.SameClient(p.asked) && (r.ParentID == "" || r.ParentID == p.id) {
		p.answer <- reply.Value
		p.asked = nil
	}
}
