// Package notebook reads, runs and writes Jupyter notebooks, in nbformat 4.
//
// Whatever a run does not concern stays the JSON that it was, so no metadata is lost.
package notebook

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nabla-go/nabla/internal/base/about"
	"github.com/nabla-go/nabla/internal/base/atomicfile"
	"github.com/nabla-go/nabla/internal/base/textfile"
)

const (
	maxFileSize = 512 << 20
	// minorWithIDs is the version of the format from which each cell has an id.
	minorWithIDs = 5
)

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// A Notebook is the content of an .ipynb file.
type Notebook struct {
	fields, metadata object
	minor            int
	cells            []*cell
	// injected is the cell that SetParameters added, or nil.
	injected *cell
	// Timeout bounds each cell of a run, unless it is 0.
	Timeout time.Duration
}

type cell struct {
	fields object
	kind   string
	source string
	tags   []string
	// count and outputs come from a run. A cell that did not run has neither.
	count   int
	outputs []*output
}

// Read loads a notebook, without the outputs that a run replaces. An error names the file and the cause.
func Read(path string) (*Notebook, error) {
	text, err := textfile.Read(path, maxFileSize)
	var n *Notebook
	if err == nil {
		n, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("notebook %s: %w", path, err)
	}
	return n, nil
}

func parse(text []byte) (*Notebook, error) {
	n := &Notebook{metadata: object{}}
	if err := json.Unmarshal(text, &n.fields); err != nil {
		return nil, textfile.ExplainJSON(text, err)
	}
	var major int
	if err := n.fields.require("nbformat", &major, "a whole number"); err != nil {
		return nil, err
	}
	if major != 4 {
		return nil, fmt.Errorf("it is in nbformat %d, and nabla reads 4: convert it by saving it from JupyterLab", major)
	}
	var cells []json.RawMessage
	if err := cmp.Or(
		n.fields.get("nbformat_minor", &n.minor, "a whole number"),
		n.fields.get("metadata", &n.metadata, "an object"),
		n.fields.require("cells", &cells, "a list"),
	); err != nil {
		return nil, err
	}
	for i, raw := range cells {
		c, err := parseCell(raw)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		n.cells = append(n.cells, c)
	}
	return n, nil
}

func parseCell(raw json.RawMessage) (*cell, error) {
	c, metadata := &cell{}, object{}
	if json.Unmarshal(raw, &c.fields) != nil {
		return nil, errors.New("it is not an object")
	}
	var source multiline
	if err := cmp.Or(
		c.fields.require("cell_type", &c.kind, "a string"),
		c.fields.require("source", &source, "a string or a list of strings"),
		c.fields.get("metadata", &metadata, "an object"),
		metadata.get("tags", &c.tags, "a list of strings"),
	); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"code", "markdown", "raw"}, c.kind) {
		return nil, fmt.Errorf(`"cell_type" is %q, not "code", "markdown" or "raw"`, c.kind)
	}
	c.source = string(source)
	c.fields.set("metadata", metadata)
	if c.kind == "code" && c.isSkipped() {
		return c, cmp.Or(
			c.fields.get("outputs", new([]object), "a list of objects"),
			c.fields.get("execution_count", new(int), "a whole number"),
		)
	}
	delete(c.fields, "outputs")
	delete(c.fields, "execution_count")
	return c, nil
}

// isSkipped holds for a cell that no run touches, so that it keeps its saved outputs.
func (c *cell) isSkipped() bool { return slices.Contains(c.tags, skipTag) }

// Language returns the language that the notebook says it is in, or "".
func (n *Notebook) Language() string {
	var spec struct{ Language string }
	_ = json.Unmarshal(n.metadata["kernelspec"], &spec) // the format does not require it
	return strings.ToLower(spec.Language)
}

// Write saves the notebook with the outputs of its run, laid out as Jupyter
// does. It adds what the format requires and the file lacked.
func (n *Notebook) Write(path string) error {
	n.identifyCells()
	n.metadata.setDefault("kernelspec", map[string]string{"name": about.KernelName, "display_name": about.DisplayName, "language": about.Language})
	n.metadata.setDefault("language_info", about.LanguageInfo())
	cells := make([]object, len(n.cells))
	for i, c := range n.cells {
		cells[i] = c.encode()
	}
	n.fields.set("cells", cells)
	n.fields.set("metadata", n.metadata)
	n.fields.set("nbformat_minor", n.minor)

	var text bytes.Buffer
	if err := json.Indent(&text, mustMarshal(n.fields), "", " "); err != nil {
		return err
	}
	return atomicfile.Write(path, &text, 0o666)
}

// identifyCells gives every cell an id of its own, if the version or another cell calls for ids.
func (n *Notebook) identifyCells() {
	if slices.ContainsFunc(n.cells, func(c *cell) bool { return c.fields.has("id") }) {
		n.minor = max(n.minor, minorWithIDs)
	}
	if n.minor < minorWithIDs {
		return
	}
	taken := map[string]bool{}
	for _, c := range n.cells {
		var id string
		if json.Unmarshal(c.fields["id"], &id) != nil || !validID.MatchString(id) || taken[id] {
			id = strings.ToLower(rand.Text())
		}
		taken[id] = true
		c.fields.set("id", id)
	}
}

func (c *cell) encode() object {
	if c.kind != "code" {
		return c.fields
	}
	if c.isSkipped() {
		c.fields.setDefault("outputs", []object{})
		c.fields.setDefault("execution_count", nil)
		return c.fields
	}
	outputs := make([]map[string]any, len(c.outputs))
	for i, o := range c.outputs {
		outputs[i] = o.encode()
	}
	c.fields.set("outputs", outputs)
	c.fields.set("execution_count", nil)
	if c.count > 0 {
		c.fields.set("execution_count", c.count)
	}
	return c.fields
}
