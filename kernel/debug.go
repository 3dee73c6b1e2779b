package kernel

import "encoding/json"

// A Debugger is an Evaluator that also serves Jupyter's debugger.
type Debugger interface {
	// Debug answers a request of the Debug Adapter Protocol, and sends the events that follow
	// to emit. Unlike the methods of Evaluator, it is also called while a cell runs.
	Debug(request json.RawMessage, emit func(event any)) (response any)
}

func (s *server) debug(r *request) (object, error) {
	debugger, ok := s.evaluator.(Debugger)
	if !ok {
		return nil, unsupported(r)
	}
	return asObject(debugger.Debug(r.Content, func(event any) {
		if content, err := asObject(event); err == nil {
			s.publish(r, "debug_event", content)
		}
	}))
}

func asObject(message any) (content object, err error) {
	text, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &content)
	return content, err
}
