package notebook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The tags that papermill also uses.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

// ErrParameters ends a run whose parameters were refused. Its outputs are not worth saving.
var ErrParameters = errors.New("the parameters were not set")

// A Parameter is the text for a variable, which is read as that variable's type.
type Parameter struct{ Name, Value string }

var needsNoQuotes = regexp.MustCompile(`^[\w.+-]+$`)

// SetParameters adds a cell that sets them, after the one that is tagged for that and in place of an earlier run's.
func (n *Notebook) SetParameters(parameters []Parameter) error {
	n.cells = slices.DeleteFunc(n.cells, func(c *cell) bool { return slices.Contains(c.tags, injectedTag) })
	after := -1
	for i, c := range n.cells {
		if c.kind == "code" && slices.Contains(c.tags, parametersTag) {
			after = i
		}
	}
	if after < 0 {
		return fmt.Errorf("no code cell has the tag %q: give it to the cell that declares %s",
			parametersTag, parameters[0].Name)
	}
	lines := []string{"// Parameters"}
	for _, p := range parameters {
		value := p.Value
		if !needsNoQuotes.MatchString(value) {
			value = strings.TrimSpace(string(mustMarshal(value)))
		}
		lines = append(lines, "%set "+p.Name+" "+value)
	}
	n.injected = &cell{fields: object{}, kind: "code", source: strings.Join(lines, "\n"), tags: []string{injectedTag}}
	n.injected.fields.set("cell_type", n.injected.kind)
	n.injected.fields.set("metadata", map[string]any{"tags": n.injected.tags})
	n.injected.fields.set("source", slices.Collect(strings.Lines(n.injected.source)))
	n.cells = slices.Insert(n.cells, after+1, n.injected)
	return nil
}
