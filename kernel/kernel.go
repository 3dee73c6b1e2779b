// Package kernel serves an Evaluator to Jupyter clients, by version 5.5 of the
// Jupyter messaging protocol.
package kernel

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/kernel/internal/connection"
	"github.com/nabla-go/nabla/kernel/internal/crash"
	"github.com/nabla-go/nabla/kernel/internal/history"
	"github.com/nabla-go/nabla/kernel/internal/parent"
	"github.com/nabla-go/nabla/kernel/internal/transport"
	"github.com/nabla-go/nabla/kernel/internal/wire"
)

// An Evaluator runs cells and answers questions about code. Its methods are
// called one at a time, and its offsets count bytes.
type Evaluator interface {
	// Execute runs a cell and returns its value, or nil if it has none. It
	// must return soon after ctx is cancelled, which is an interrupt.
	Execute(ctx context.Context, cell frontend.Cell, out frontend.Frontend) (*frontend.Bundle, error)
	// Complete offers ways to finish the name at offset.
	Complete(source string, offset int) frontend.Completion
	// Inspect describes the name at offset.
	Inspect(source string, offset int) (text string, found bool)
	// IsComplete tells whether source can run, and if not how to indent its next line.
	IsComplete(source string) (c frontend.Completeness, indent string)
}

const (
	maxQueuedRequests = 1 << 14
	// shutdownPatience is how long a shutdown waits for the interrupted cell.
	shutdownPatience = time.Second
	// idleDelay is longer than the gap between the cells of a run, which reuse each other's memory.
	idleDelay = 2 * time.Second
)

// logger keeps the process's own stderr, even after an evaluator has taken over os.Stderr.
var logger = log.New(os.Stderr, "nabla kernel: ", 0)

type server struct {
	evaluator Evaluator
	codec     *wire.Codec
	stop      context.CancelFunc

	shell, control, stdin, iopub, heartbeat *transport.Socket

	requests chan *request
	arrivals arrivals
	// cancelRequest interrupts the shell request in progress.
	cancelRequest atomic.Pointer[context.CancelFunc]
	prompt        prompt
	comms         comms

	// The rest belongs to the goroutine that answers shell requests.
	count       int
	history     history.Log
	crash       *crash.Record
	crashNotice string
	// abortThrough is the last request that was waiting when a cell failed.
	abortThrough uint64
	// visible is where the latest cell that was not silent sends its outputs.
	visible frontend.Frontend
	// idle gives the system what cells no longer use, which the runtime alone takes minutes to do.
	idle *time.Timer
}

// Serve runs a kernel at the addresses in a connection file. It returns nil
// when a client shuts it down, when ctx ends, on SIGTERM, or when the Jupyter
// process that started it dies. While it runs, SIGINT interrupts the cell.
func Serve(ctx context.Context, connectionFile string, evaluator Evaluator) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()

	s := &server{evaluator: evaluator, stop: stop, requests: make(chan *request, maxQueuedRequests), visible: outcome.Discard{}}
	s.prompt.turn = make(chan struct{}, 1)
	s.idle = time.AfterFunc(idleDelay, debug.FreeOSMemory)
	defer s.idle.Stop()
	defer s.closeSockets()
	if err := s.listen(connectionFile); err != nil {
		return fmt.Errorf("connection file %s: %w", connectionFile, err)
	}
	s.crash, s.crashNotice = crash.Open(connectionFile)
	defer s.crash.Close()

	go s.iopub.Serve(zmq4.XPub, transport.Subscriptions(s.welcome))
	go s.shell.Serve(zmq4.Router, s.decoding(func(r *request) { s.enqueue(ctx, r) }))
	go s.control.Serve(zmq4.Router, s.decoding(s.answerControl))
	go s.stdin.Serve(zmq4.Router, s.decoding(s.prompt.deliver))
	go s.heartbeat.Serve(zmq4.Rep, (*transport.Peer).Send)
	go parent.Watch(ctx, stop)
	shellDone := make(chan struct{})
	go func() {
		defer close(shellDone)
		s.serveShell(ctx)
	}()

	for ctx.Err() == nil {
		select {
		case <-interrupts:
		case <-ctx.Done():
		}
		s.interrupt()
	}
	select {
	case <-shellDone:
	case <-time.After(shutdownPatience):
	}
	return nil
}

func (s *server) listen(connectionFile string) error {
	info, err := connection.Read(connectionFile)
	if err != nil {
		return err
	}
	if s.codec, err = wire.NewCodec(info.Scheme, *info.Key); err != nil {
		return err
	}
	// iopub is first, so that a client that reaches shell can also hear the outputs.
	for _, channel := range []struct {
		socket **transport.Socket
		port   int
	}{
		{&s.iopub, info.IOPubPort}, {&s.stdin, info.StdinPort}, {&s.control, info.ControlPort},
		{&s.heartbeat, info.HBPort}, {&s.shell, info.ShellPort},
	} {
		if *channel.socket, err = transport.Listen(info.Address(channel.port)); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) closeSockets() {
	for _, socket := range []*transport.Socket{s.control, s.shell, s.iopub, s.stdin, s.heartbeat} {
		if socket != nil {
			socket.Close()
		}
	}
}

func (s *server) interrupt() {
	if cancel := s.cancelRequest.Load(); cancel != nil {
		(*cancel)()
	}
}
