package kernel_test

import "testing"

func (c *client) answer(request message, line string) {
	frames, _ := c.frames("input_reply", object{"msg_id": request.id}, object{"value": line})
	c.sendFrames(c.stdin, frames)
}

func TestInputIsAskedOfTheClientThatSentTheCell(t *testing.T) {
	at, _ := serve(t)
	asker, other := connect(t, at), connect(t, at)
	asker.send(asker.shell, "execute_request", object{"code": "input name?"})
	request := asker.expect(asker.stdin, "input_request")
	wantJSON(t, request.content, `{"password":false,"prompt":"name?"}`)
	other.answer(request, "intruder")
	asker.answer(request, "Ada")
	for _, c := range []*client{asker, other} {
		wantJSON(t, c.await("execute_result").content["data"], `{"text/plain":"Ada"}`)
	}
}

func TestALateAnswerDoesNotFillTheNextPrompt(t *testing.T) {
	c := start(t)
	c.send(c.shell, "execute_request", object{"code": "input first", "stop_on_error": false})
	first := c.expect(c.stdin, "input_request")
	c.send(c.control, "interrupt_request", object{})
	wantJSON(t, c.expect(c.shell, "execute_reply").content["status"], `"error"`)

	c.send(c.shell, "execute_request", object{"code": "input second"})
	second := c.expect(c.stdin, "input_request")
	c.answer(first, "late")
	c.answer(second, "right")
	wantJSON(t, c.await("execute_result").content["data"], `{"text/plain":"right"}`)
}

func TestInputFailsWhenNobodyCanAnswer(t *testing.T) {
	t.Parallel()
	c := start(t)
	reply, _ := c.ask("execute", object{"code": "input", "allow_stdin": false, "stop_on_error": false})
	wantJSON(t, reply["evalue"], `"this client takes no input"`)

	c.send(c.shell, "execute_request", object{"code": "input"})
	c.expect(c.stdin, "input_request")
	check(t, c.stdin.Close())
	wantJSON(t, c.expect(c.shell, "execute_reply").content["evalue"], `"the client left before it gave input"`)
}

func TestAClientThatReconnectsAnswersAndGetsItsReply(t *testing.T) {
	at, _ := serve(t)
	before := connectAs(t, at, "ada")
	id := before.send(before.shell, "execute_request", object{"code": "input name?"})
	request := before.expect(before.stdin, "input_request")
	check(t, before.shell.Close())
	check(t, before.stdin.Close())

	after := connectAs(t, at, "ada")
	// Its shell connection is known once the kernel has answered on the one that was opened after it.
	after.send(after.control, "kernel_info_request", object{})
	after.expect(after.control, "kernel_info_reply")
	after.answer(request, "Ada")
	wantJSON(t, after.await("execute_result").content["data"], `{"text/plain":"Ada"}`)
	if reply := after.expect(after.shell, "execute_reply"); reply.parent != id {
		t.Errorf("got %v", reply)
	}
}
