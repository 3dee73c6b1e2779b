package kernel

import "github.com/nabla-go/nabla/internal/jupyter/frontend"

// answerControl runs on the peer's own goroutine, so a busy cell never delays it.
func (s *server) answerControl(r *request) {
	s.respond(r, func() (object, error) {
		switch r.Type {
		case "kernel_info_request":
			return s.kernelInfo(), nil
		case "debug_request":
			return s.debug(r)
		case "interrupt_request":
			s.interrupt()
			return object{"status": "ok"}, nil
		case "shutdown_request":
			var shutdown struct{ Restart bool }
			_ = r.parse(&shutdown) // whether a restart follows makes no difference here
			reply := object{"status": "ok", "restart": shutdown.Restart}
			s.publish(r, "shutdown_reply", reply)
			return reply, nil
		}
		return nil, unsupported(r)
	})
	if r.Type == "shutdown_request" {
		s.stop()
	}
}

func unsupported(r *request) error {
	return &frontend.Error{Name: "bad request", Message: r.Type + " is not supported on this channel"}
}
