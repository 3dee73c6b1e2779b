package webgpu

import (
	"encoding/gob"
	"errors"

	"github.com/nabla-go/nabla/gpu/internal/child"
	"github.com/nabla-go/nabla/gpu/internal/engine"
)

const role = "WebGPU"

func init() { child.Serve(role, serve) }

type kind uint8

// The kinds of request. A child gets list, then perhaps open, and only then the others.
const (
	list kind = iota
	open
	allocate
	free
	write
	read
	wait
	compile
	release
	run
)

// A request has the fields that its kind needs.
type request struct {
	Kind       kind
	Adapter    Adapter
	Handle     handle
	At, Number int
	Data       []byte
	Source     string
	Written    []bool
	Kernel     kernel
	Launches   []launch
}

type reply struct {
	Error      string
	Full, Lost bool

	Adapters []Adapter
	Handle   handle
	Data     []byte
	Kernel   kernel
}

// A server is the child's side.
type server struct {
	adapters []adapter
	*device
}

func serve(requests *gob.Decoder, replies *gob.Encoder) {
	var s server
	for {
		var question request
		if requests.Decode(&question) != nil {
			return
		}
		var answer reply
		if err := s.do(&question, &answer); err != nil {
			_, answer.Lost = errors.AsType[*engine.Loss](err)
			answer.Full = errors.Is(err, engine.ErrFull)
			answer.Error = err.Error()
		}
		if replies.Encode(answer) != nil {
			return
		}
	}
}

func (s *server) do(q *request, answer *reply) (err error) {
	switch q.Kind {
	case list:
		s.adapters, err = findAdapters()
		for _, a := range s.adapters {
			answer.Adapters = append(answer.Adapters, a.Adapter)
		}
	case open:
		err = s.open(q.Adapter, q.Number)
	case allocate:
		answer.Handle, err = s.allocate(q.Number)
	case free:
		s.ReleaseBuffer(q.Handle)
	case write:
		err = s.write(q.Handle, q.At, q.Data)
	case read:
		answer.Data, err = s.read(q.Handle, q.At, q.Number)
	case wait:
		err = s.wait()
	case compile:
		answer.Kernel, err = s.compile(q.Source, q.Written)
	case release:
		s.release(q.Kernel)
	case run:
		err = s.run(q.Launches)
	}
	return err
}

func (s *server) open(wanted Adapter, alikeBefore int) (err error) {
	for _, a := range s.adapters {
		if a.Adapter != wanted {
			continue
		}
		if alikeBefore == 0 {
			s.device, err = openDevice(a)
			return err
		}
		alikeBefore--
	}
	return errors.New(wanted.Model + " is no longer there")
}
