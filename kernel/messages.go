package kernel

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/kernel/internal/transport"
	"github.com/nabla-go/nabla/kernel/internal/wire"
)

// An object is the content of a message.
type object = map[string]any

// A request is a message and the peer that sent it.
type request struct {
	*wire.Message
	from *transport.Peer
	// number is its place among the execute requests, from 1.
	number uint64
}

// decoding returns a handler that drops whatever is not a well-signed message.
func (s *server) decoding(handle func(*request)) transport.Handler {
	return func(from *transport.Peer, frames [][]byte) {
		message, err := s.codec.Decode(frames)
		if err != nil {
			logger.Printf("dropped a message: %v", err)
			return
		}
		handle(&request{Message: message, from: from})
	}
}

// parse fills in content, whose fields hold their defaults.
func (r *request) parse(content any) error {
	if err := json.Unmarshal(r.Content, content); err != nil {
		return &frontend.Error{Name: "bad request", Message: fmt.Sprintf("malformed %s: %v", r.Type, err)}
	}
	return nil
}

// respond runs answer between the statuses busy and idle, and replies with
// what it returns. Only a message named *_request has a reply.
func (s *server) respond(r *request, answer func() (object, error)) {
	s.publish(r, "status", object{"execution_state": "busy"})
	defer s.publish(r, "status", object{"execution_state": "idle"})
	content, err := outcome.Protect(answer)
	name, hasReply := strings.CutSuffix(r.Type, "_request")
	if !hasReply {
		return
	}
	if err != nil {
		content = errorReply(err)
	}
	frames, _, err := s.codec.Encode(r.Route, r.Message, name+"_reply", content)
	if err != nil {
		frames, _, _ = s.codec.Encode(r.Route, r.Message, name+"_reply", errorReply(err))
	}
	r.from.Reply(frames)
}

// publish sends a message to every subscriber.
func (s *server) publish(r *request, kind string, content object) {
	s.publishWith(r, kind, nil, content)
}

func (s *server) publishWith(r *request, kind string, metadata, content object) {
	frames, _, err := s.codec.EncodeWith([][]byte{[]byte(kind)}, r.Message, kind, metadata, content)
	if err != nil {
		s.publish(r, "stream", object{"name": "stderr", "text": fmt.Sprintf("An output cannot be shown: %v\n", err)})
		return
	}
	s.iopub.Publish(frames)
}

func (s *server) welcome(topic string) [][]byte {
	frames, _, _ := s.codec.Encode([][]byte{[]byte(topic)}, nil, "iopub_welcome", object{"subscription": topic})
	return frames
}

func errorReply(err error) object {
	reply := outcome.Of(err).Content()
	reply["status"] = "error"
	return reply
}
