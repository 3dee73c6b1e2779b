package kernel_test

import (
	"testing"

	"github.com/go-zeromq/zmq4"
)

func TestControlAnswersWhileACellRuns(t *testing.T) {
	at, stopped := serve(t)
	c := connect(t, at)
	c.send(c.shell, "execute_request", object{"code": "wait"})
	c.await("execute_input")

	c.send(c.control, "kernel_info_request", object{})
	wantJSON(t, c.expect(c.control, "kernel_info_reply").content["protocol_version"], `"5.5"`)

	heart := handshake(t, at.dial(t, "hb"), zmq4.Req, "")
	c.sendFrames(heart, [][]byte{{}, []byte("ping")})
	echo, err := heart.RecvMsg()
	check(t, err)
	wantJSON(t, string(echo.Frames[1]), `"ping"`)

	c.send(c.control, "shutdown_request", object{"restart": true})
	wantJSON(t, c.expect(c.control, "shutdown_reply").content, `{"restart":true,"status":"ok"}`)
	<-stopped
}

func TestAnInterruptWhileIdleDoesNotReachTheNextCell(t *testing.T) {
	c := start(t)
	c.send(c.control, "interrupt_request", object{})
	c.expect(c.control, "interrupt_reply")
	c.send(c.shell, "execute_request", object{"code": "input name?"})
	c.answer(c.expect(c.stdin, "input_request"), "Ada")
	wantJSON(t, c.await("execute_result").content["data"], `{"text/plain":"Ada"}`)
}

func TestCursorsCountCodePoints(t *testing.T) {
	c := start(t)
	reply, _ := c.ask("complete", object{"code": "😀é α𝛽 rest", "cursor_pos": 5})
	wantJSON(t, []any{reply["matches"], reply["cursor_start"], reply["cursor_end"]}, `[["[α𝛽]"],3,5]`)
	for cursor, found := range map[int]bool{7: true, 6: false, -1: false, 99: false} {
		if reply, _ = c.ask("inspect", object{"code": "😀 known!", "cursor_pos": cursor}); reply["found"] != found {
			t.Errorf("at %d: %v", cursor, reply)
		}
	}
}

func TestIsComplete(t *testing.T) {
	c := start(t)
	reply, _ := c.ask("is_complete", object{"code": "for {"})
	wantJSON(t, reply, `{"indent":"\t","status":"incomplete"}`)
	reply, _ = c.ask("is_complete", object{"code": "x"})
	wantJSON(t, reply, `{"status":"complete"}`)
}

func TestHistory(t *testing.T) {
	c := start(t)
	for _, code := range []string{"value a.", "stdout ab", "value a."} {
		c.execute(code)
	}
	for want, query := range map[string]object{
		`[[1,2,["stdout ab",null]],[1,3,["value a.","a."]]]`: {"hist_access_type": "tail", "n": 2, "output": true},
		`[[1,2,"stdout ab"]]`:                                {"hist_access_type": "range", "start": 2, "stop": 3},
		`[]`:                                                 {"hist_access_type": "range", "session": -1},
		`[[1,1,"value a."],[1,3,"value a."]]`:                {"hist_access_type": "search", "pattern": "*a."},
		`[[1,3,"value a."]]`:                                 {"hist_access_type": "search", "pattern": "v?lue*", "unique": true},
	} {
		reply, _ := c.ask("history", query)
		wantJSON(t, reply["history"], want)
	}
}

func TestCommToAnUnknownTargetIsClosed(t *testing.T) {
	c := start(t)
	outputs := c.outputs(c.send(c.shell, "comm_open", object{"comm_id": "c1", "target_name": "jupyter.widget.control"}))
	wantJSON(t, []any{kinds(outputs), outputs[0].content["comm_id"]}, `[["comm_close"],"c1"]`)
	wantJSON(t, kinds(c.outputs(c.send(c.shell, "comm_msg", object{"comm_id": "c1"}))), `null`)
	reply, _ := c.ask("comm_info", object{})
	wantJSON(t, reply, `{"comms":{},"status":"ok"}`)
}

func TestBadRequestsGetAnErrorReply(t *testing.T) {
	c := start(t)
	for name, content := range map[string]any{"execute": object{"code": 1}, "complete": []int{}, "history": object{"n": "x"}, "novel": object{}} {
		if reply, _ := c.ask(name, content); reply["ename"] != "bad request" {
			t.Errorf("%s: %v", name, reply)
		}
	}
}
