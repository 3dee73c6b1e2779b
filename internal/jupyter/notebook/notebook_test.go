package notebook

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/script"
)

type saved struct {
	Minor int `json:"nbformat_minor"`
	Cells []struct {
		ID      string
		Count   *int `json:"execution_count"`
		Outputs json.RawMessage
	}
	text, stdout, stderr string
	err                  error
}

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.ipynb")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(ctx context.Context, t *testing.T, content string) (s saved) {
	t.Helper()
	path := fileOf(t, content)
	book, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	s.err = book.Run(ctx, script.Evaluator{}, Terminal{strings.NewReader("Ada\r\n"), &stdout, &stderr})
	if err := book.Write(path); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(compact.Bytes(), &s); err != nil {
		t.Fatal(err)
	}
	s.text, s.stdout, s.stderr = compact.String(), stdout.String(), stderr.String()
	return s
}

func code(source string, tags ...string) map[string]any {
	stale := []any{map[string]any{"output_type": "stream", "name": "stdout", "text": "stale"}}
	return map[string]any{"cell_type": "code", "source": source, "metadata": map[string]any{"tags": tags}, "execution_count": 9, "outputs": stale}
}

func notebookOf(cells ...map[string]any) string {
	return string(mustMarshal(map[string]any{"nbformat": 4, "nbformat_minor": 5, "cells": cells}))
}

func TestOutputs(t *testing.T) {
	const stdout = `{"name":"stdout","output_type":"stream","text":`
	cases := []struct{ source, want string }{
		{"stdout a\nstdout b\nstderr c", stdout + `["a\n","b\n"]},{"name":"stderr","output_type":"stream","text":["c\n"]}`},
		{"value <b>", `{"data":{"text/plain":["<b>"]},"execution_count":2,"metadata":{},"output_type":"execute_result"}`},
		{"display first", `{"data":{"text/plain":["second"]},"metadata":{},"output_type":"display_data"}`},
		{"update second", ``},
		{"picture", `{"data":{"application/json":[1],"image/png":"cG5n"},"metadata":{},"output_type":"display_data"}`},
		{"stdout d\nclear", ``},
		{"stdout e\nclear wait\nstdout f\nclear wait", stdout + `["f\n"]}`},
		{"input name?", stdout + `["name?"]},{"data":{"text/plain":["Ada"]},"execution_count":8,"metadata":{},"output_type":"execute_result"}`},
		{"?known", `{"data":{"text/plain":["all about it"]},"metadata":{},"output_type":"display_data"}`},
		{"unencodable", `{"name":"stderr","output_type":"stream","text":["An output cannot be shown: json: unsupported value: NaN\n"]}`},
	}
	var cells []map[string]any
	for _, c := range cases {
		cells = append(cells, code(c.source))
	}
	s := run(t.Context(), t, notebookOf(cells...))
	for i, c := range cases {
		if got := string(s.Cells[i].Outputs); got != "["+c.want+"]" {
			t.Errorf("%q:\ngot   %s\nwant [%s]", c.source, got, c.want)
		}
	}
	if want := "a\nb\n<b>\nfirst\nsecond\nd\ne\nf\nname?Ada\nall about it\n"; s.stdout != want || s.err != nil {
		t.Errorf("printed %q, %v; want %q", s.stdout, s.err, want)
	}
}

func TestARunStopsAtTheFirstUnexpectedFailure(t *testing.T) {
	s := run(t.Context(), t, notebookOf(code("oops one", mayFailTag), code("oops two", skipTag), code(" "), code("oops three"), code("stdout never")))
	if s.err == nil || s.err.Error() != "stopped at cell 4, In[2]" || s.stderr != "oops\none\noops\nthree\n" {
		t.Errorf("got %v, having printed %q", s.err, s.stderr)
	}
	if got := string(s.Cells[3].Outputs); got != `[{"ename":"oops","evalue":"three","output_type":"error","traceback":["oops","three"]}]` {
		t.Error(got)
	}
	if strings.Count(s.text, "stale") != 1 || s.Cells[4].Count != nil { // only the skipped cell keeps its output
		t.Errorf("an earlier run shows through: %s", s.text)
	}
}

func TestAnInterruptEndsTheRunEvenInACellThatMayFail(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if s := run(ctx, t, notebookOf(code("wait", mayFailTag))); s.err == nil || !strings.Contains(s.err.Error(), "interrupted") {
		t.Errorf("got %v", s.err)
	}
}

func TestWhatARunDoesNotConcernIsKept(t *testing.T) {
	parts := []string{
		`"authors":[{"z":1,"a":12345678901234567890123,"name":"é <&> \ud83d"}]`,
		`"kernelspec":{"name":"other","display_name":"Other","language":"go"}`,
		`"attachments":{"a.png":{"image/png":"cG5n"}}`,
		`"metadata":{"slide":1.50}`,
		`"source":["value ","1"]`,
	}
	s := run(t.Context(), t, "\ufeff"+`{"nbformat":4,"nbformat_minor":2,"metadata":{`+parts[0]+","+parts[1]+"},\r\n"+
		`"cells":[{"cell_type":"markdown","source":"",`+parts[2]+`},{"cell_type":"code",`+parts[3]+","+parts[4]+`}]}`)
	for _, part := range parts {
		if !strings.Contains(s.text, part) {
			t.Errorf("%s is not in %s", part, s.text)
		}
	}
	if s.Minor != 2 || strings.Contains(s.text, `"id"`) || s.stdout != "1\n" {
		t.Errorf("printed %q and wrote %s", s.stdout, s.text)
	}
}

func TestEveryCellGetsAnIDOfItsOwn(t *testing.T) {
	raw := func(id string) string { return `{"cell_type":"raw","source":"","id":` + id + `}` }
	s := run(t.Context(), t, `{"nbformat":4,"cells":[`+strings.Join([]string{raw(`"a"`), raw(`"a"`), raw(`"a b"`), raw("null")}, ",")+`]}`)
	ids := map[string]bool{}
	for _, c := range s.Cells {
		ids[c.ID] = validID.MatchString(c.ID)
	}
	if len(ids) != 4 || s.Cells[0].ID != "a" || ids["a b"] || s.Minor != 5 {
		t.Error(s.text)
	}
}

func TestAMalformedNotebookIsNamedWithItsCause(t *testing.T) {
	cells := func(text string) string { return `{"nbformat":4,"cells":[` + text + `]}` }
	for content, cause := range map[string]string{
		"":                               "it is empty",
		"\xff\x00":                       "it is not UTF-8 text",
		"{\n<<<<<<< HEAD":                "it is not valid JSON: line 2",
		`{"nbformat":4,"cells":[`:        "it is not valid JSON",
		"[]":                             "it holds a JSON array, not an object",
		"null":                           `"nbformat" is missing`,
		`{"nbformat":3,"worksheets":[]}`: "it is in nbformat 3",
		`{"nbformat":4}`:                 `"cells" is missing`,
		`{"nbformat":4,"cells":{}}`:      `"cells" is not a list`,
		cells(`7`):                       "cell 1: it is not an object",
		cells(`null`):                    `cell 1: "cell_type" is missing`,
		cells(`{"cell_type":"code"}`):    `cell 1: "source" is missing`,

		cells(`{"cell_type":"code","source":[1]}`):                      `cell 1: "source" is not a string`,
		cells(`{"cell_type":"Code","source":""}`):                       `cell 1: "cell_type" is "Code"`,
		cells(`{"cell_type":"code","source":"","metadata":{"tags":1}}`): `cell 1: "tags" is not a list`,
	} {
		path := fileOf(t, content)
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), path+": "+cause) {
			t.Errorf("%s: got %v, want %q", content, err, cause)
		}
	}
}

func TestASkippedCellKeepsItsOutputs(t *testing.T) {
	unsaved := code("fail", skipTag)
	delete(unsaved, "outputs")
	delete(unsaved, "execution_count")
	s := run(t.Context(), t, notebookOf(code("fail", skipTag), unsaved, code("fail"), code("fail", skipTag)))
	const stale = `[{"name":"stdout","output_type":"stream","text":"stale"}]`
	for _, i := range []int{0, 3} {
		if c := s.Cells[i]; string(c.Outputs) != stale || c.Count == nil || *c.Count != 9 {
			t.Errorf("cell %d has %s", i+1, c.Outputs)
		}
	}
	if c := s.Cells[1]; string(c.Outputs) != "[]" || c.Count != nil {
		t.Errorf("a skipped cell that had no outputs has %s", c.Outputs)
	}
}
