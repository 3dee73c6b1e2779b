package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// An object is a JSON object whose values are decoded only on demand.
type object map[string]json.RawMessage

func (o object) has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// get decodes a value if there is one. kind words what it must be.
func (o object) get(key string, into any, kind string) error {
	if o.has(key) && json.Unmarshal(o[key], into) != nil {
		return fmt.Errorf("%q is not %s", key, kind)
	}
	return nil
}

func (o object) require(key string, into any, kind string) error {
	if !o.has(key) {
		return fmt.Errorf("%q is missing", key)
	}
	return o.get(key, into, kind)
}

func (o object) set(key string, value any) { o[key] = mustMarshal(value) }

func (o object) setDefault(key string, value any) {
	if !o.has(key) {
		o.set(key, value)
	}
}

func marshal(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// mustMarshal is for values that are made of strings, integers and checked JSON.
func mustMarshal(value any) json.RawMessage {
	text, err := marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// A multiline is text that a file holds as a string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(m))
	}
	var lines []string
	err := json.Unmarshal(text, &lines)
	*m = multiline(strings.Join(lines, ""))
	return err
}

// lines splits text as Jupyter does, which keeps diffs of notebooks readable.
func lines(text string) []string { return slices.AppendSeq([]string{}, strings.Lines(text)) }
