package kernel

import (
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/base/about"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/pager"
	"github.com/nabla-go/nabla/kernel/internal/history"
)

func (s *server) kernelInfo() object {
	features := []string{}
	_, debugs := s.evaluator.(Debugger)
	if debugs {
		features = append(features, "debugger")
	}
	return object{
		"status":                 "ok",
		"protocol_version":       about.Protocol,
		"implementation":         "nabla",
		"implementation_version": about.Version(),
		"language_info":          about.LanguageInfo(),
		"banner":                 "nabla " + about.Version() + ": differentiable Go. Type %help to begin, or ?name to read about a name.\n",
		"help_links":             []object{{"text": "Go", "url": "https://go.dev/doc/"}},
		"debugger":               debugs,
		"supported_features":     features,
	}
}

// parseCursor returns a request's code and its cursor as a byte offset. The
// protocol counts code points.
func (r *request) parseCursor() (code string, offset int, err error) {
	var asked struct {
		Code   string `json:"code"`
		Cursor *int   `json:"cursor_pos"`
	}
	if err := r.parse(&asked); err != nil {
		return "", 0, err
	}
	if asked.Cursor != nil {
		points := 0
		for offset := range asked.Code {
			if points >= *asked.Cursor {
				return asked.Code, offset, nil
			}
			points++
		}
	}
	return asked.Code, len(asked.Code), nil
}

func (s *server) complete(r *request) (object, error) {
	code, offset, err := r.parseCursor()
	if err != nil {
		return nil, err
	}
	completion := s.evaluator.Complete(code, offset)
	if len(completion.Matches) == 0 {
		completion.Start, completion.End = offset, offset
	}
	start, end := utf8.RuneCountInString(code[:completion.Start]), utf8.RuneCountInString(code[:completion.End])
	matches, details := []string{}, []object{}
	for _, match := range completion.Matches {
		matches = append(matches, match.Text)
		details = append(details, object{"start": start, "end": end, "text": match.Text, "type": match.Kind, "signature": match.Signature})
	}
	return object{
		"status": "ok", "matches": matches, "cursor_start": start, "cursor_end": end,
		"metadata": object{"_jupyter_types_experimental": details},
	}, nil
}

func (s *server) inspect(r *request) (object, error) {
	code, offset, err := r.parseCursor()
	if err != nil {
		return nil, err
	}
	data := object{}
	text, found := s.evaluator.Inspect(code, offset)
	if found {
		data["text/plain"] = text
	}
	return object{"status": "ok", "found": found, "data": data, "metadata": object{}}, nil
}

func (s *server) isComplete(r *request) (object, error) {
	var asked struct{ Code string }
	if err := r.parse(&asked); err != nil {
		return nil, err
	}
	if _, wantsHelp := pager.Help(asked.Code, s.evaluator); wantsHelp {
		return object{"status": frontend.Complete}, nil
	}
	status, indent := s.evaluator.IsComplete(asked.Code)
	if status == frontend.Incomplete {
		return object{"status": status, "indent": indent}, nil
	}
	return object{"status": status}, nil
}

func (s *server) findHistory(r *request) (object, error) {
	var query history.Query
	if err := r.parse(&query); err != nil {
		return nil, err
	}
	rows := [][]any{}
	for _, entry := range s.history.Find(query) {
		var cell any = entry.Input
		if query.Output {
			cell = []any{entry.Input, entry.Output}
		}
		rows = append(rows, []any{history.Session, entry.Line, cell})
	}
	return object{"status": "ok", "history": rows}, nil
}
