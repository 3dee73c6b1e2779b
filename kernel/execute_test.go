package kernel_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestOutputsKeepTheirOrder(t *testing.T) {
	reply, outputs := start(t).execute("stdout a\nstderr b\ndisplay c\nupdate d\nclear wait\npicture\nvalue e")
	wantJSON(t, reply, `{"execution_count":1,"payload":[],"status":"ok","user_expressions":{}}`)
	want := []string{
		`stream {"name":"stdout","text":"a\n"}`,
		`stream {"name":"stderr","text":"b\n"}`,
		`display_data {"data":{"text/plain":"c"},"metadata":{},"transient":{"display_id":"id"}}`,
		`update_display_data {"data":{"text/plain":"d"},"metadata":{},"transient":{"display_id":"id"}}`,
		`clear_output {"wait":true}`,
		`display_data {"data":{"application/json":[1],"image/png":"cG5n"},"metadata":{},"transient":{}}`,
		`execute_result {"data":{"text/plain":"e"},"execution_count":1,"metadata":{}}`,
	}
	if len(outputs) != len(want)+1 || outputs[0].kind != "execute_input" {
		t.Fatalf("got %v", kinds(outputs))
	}
	for i, m := range outputs[1:] {
		if got := m.kind + " " + string(encode(t, m.content)); got != want[i] {
			t.Errorf("got  %s\nwant %s", got, want[i])
		}
	}
}

func TestFailuresLeaveTheKernelRunning(t *testing.T) {
	c := start(t)
	reply, outputs := c.execute("oops it broke")
	wantJSON(t, reply, `{"ename":"oops","evalue":"it broke","execution_count":1,"status":"error","traceback":["oops","it broke"]}`)
	wantJSON(t, kinds(outputs), `["execute_input","error"]`)

	reply, _ = c.execute("panic in the evaluator")
	wantJSON(t, reply["evalue"], `"this is a fault in nabla: in the evaluator"`)

	reply, outputs = c.execute("unencodable")
	if reply["status"] != "ok" || !strings.Contains(printed(outputs, "stderr"), "cannot be shown") {
		t.Errorf("got %v and %v", reply, outputs)
	}
}

func TestStopOnErrorAbortsOnlyWhatWasQueued(t *testing.T) {
	c := start(t)
	c.send(c.shell, "execute_request", object{"code": "wait"})
	c.send(c.shell, "execute_request", object{"code": "value 1"})
	c.send(c.shell, "kernel_info_request", object{})
	c.await("execute_input")
	c.send(c.control, "interrupt_request", object{})
	var statuses []any
	for range 3 {
		reply := c.receive(c.shell).content
		statuses = append(statuses, reply["status"])
		if reply["status"] == "aborted" {
			wantJSON(t, reply, `{"status":"aborted"}`)
		}
	}
	reply, _ := c.execute("value 2")
	wantJSON(t, append(statuses, reply["status"], reply["execution_count"]), `["error","aborted","ok","ok",2]`)
}

func TestSilentCellsAndUserExpressions(t *testing.T) {
	c := start(t)
	reply, outputs := c.ask("execute", object{
		"code": "stdout a\nvalue b", "silent": true,
		"user_expressions": object{"good": "stdout c\nvalue d", "bad": "oops e"},
	})
	wantJSON(t, kinds(outputs), `null`)
	wantJSON(t, reply["execution_count"], `0`)
	wantJSON(t, reply["user_expressions"], `{"bad":{"ename":"oops","evalue":"e","status":"error","traceback":["oops","e"]},`+
		`"good":{"data":{"text/plain":"d"},"metadata":{},"status":"ok"}}`)

	reply, outputs = c.ask("execute", object{"code": "value f", "store_history": false})
	wantJSON(t, []any{reply["execution_count"], kinds(outputs)}, `[0,["execute_input","execute_result"]]`)
}

func TestOutputAfterTheCellStillArrives(t *testing.T) {
	c := start(t)
	id := c.send(c.shell, "execute_request", object{"code": "later tick"})
	if m := c.await("stream"); m.parent != id || m.content["text"] != "tick" {
		t.Errorf("got %v", m)
	}
}

func TestManyLinesArriveWholeInFewMessages(t *testing.T) {
	var want strings.Builder
	for i := range 100_000 {
		want.WriteString(strconv.Itoa(i) + "\n")
	}
	_, outputs := start(t).execute("lines 100000")
	if got := printed(outputs, "stdout"); got != want.String() || len(outputs) > 1000 {
		t.Errorf("got %d bytes in %d messages, want %d bytes", len(got), len(outputs), want.Len())
	}
}

func TestAFloodIsCutAndAnInterruptDropsItsBacklog(t *testing.T) {
	c := start(t)
	c.send(c.shell, "execute_request", object{"code": "megabytes 50\ndisplay done\nwait"})
	c.await("stream")
	c.send(c.control, "interrupt_request", object{})
	outputs := c.outputs(c.expect(c.shell, "execute_reply").parent)
	text := printed(outputs, "stdout")
	if len(text) > 2_000_000 || strings.ContainsRune(text, utf8.RuneError) {
		t.Errorf("got %d bytes, or a broken character", len(text))
	}
	if notice := printed(outputs, "stderr"); strings.Count(notice, "limit of 10 MB") != 1 ||
		!strings.Contains(notice, "the interrupt dropped") {
		t.Errorf("the notice is %q", notice)
	}
	_, outputs = c.execute("stdout next")
	wantJSON(t, printed(outputs, "stdout"), `"next\n"`)
}

func TestHelpPage(t *testing.T) {
	c := start(t)
	for _, code := range []string{"?known", "known?", " ?? known\n"} {
		reply, _ := c.execute(code)
		wantJSON(t, reply["payload"], `[{"data":{"text/plain":"all about it"},"source":"page","start":0}]`)
	}
	_, outputs := c.execute("stdout really?")
	wantJSON(t, printed(outputs, "stdout"), `"really?\n"`)
}
