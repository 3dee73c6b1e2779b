// Package child runs a C library in a copy of the program, so that the library cannot end
// the program or upset its signals. The two talk by gob, over the child's standard streams.
package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
)

// roleSetting is set for a child, to what it is for.
const roleSetting = "NABLA_GPU_CHILD"

// Serve takes the program over if it was started for a role, and is to be called from an init.
// serve answers requests until there are no more.
func Serve(role string, serve func(requests *gob.Decoder, replies *gob.Encoder)) {
	if os.Getenv(roleSetting) != role {
		return
	}
	// An interrupt is sent to the whole process group, and is meant for the parent.
	signal.Ignore(os.Interrupt)
	// The input ends with the parent. Then so does this, though a library be busy.
	requests, relay := io.Pipe()
	go func() {
		_, _ = io.Copy(relay, os.Stdin)
		os.Exit(0)
	}()
	serve(gob.NewDecoder(requests), gob.NewEncoder(privateOutput()))
	os.Exit(0)
}

// A Process is a child. It ends when its parent does.
type Process struct {
	command  *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	said     lastWords
	// Stop ends it, and waits for that.
	Stop func()
}

// Start starts a child for a role, with some more variables in its environment.
func Start(role string, environment ...string) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &Process{command: exec.Command(self)}
	p.command.Env = append(os.Environ(), roleSetting+"="+role, "GODEBUG=asyncpreemptoff=1")
	p.command.Env = append(p.command.Env, environment...)
	p.command.Stderr = &p.said
	input, inErr := p.command.StdinPipe()
	output, outErr := p.command.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.command.Start()); err != nil {
		return nil, fmt.Errorf("the process for %s does not start: %w", role, err)
	}
	p.requests, p.replies = gob.NewEncoder(input), gob.NewDecoder(output)
	p.Stop = sync.OnceFunc(func() {
		// It may have ended already.
		_ = p.command.Process.Kill()
		_ = p.command.Wait()
	})
	return p, nil
}

// Ask sends a request and waits for its reply. An error means that the child has ended, and has its last words.
func (p *Process) Ask(request, reply any) error {
	err := p.requests.Encode(request)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if err == nil {
		return nil
	}
	p.Stop()
	if words := p.said.String(); words != "" {
		return errors.New(words)
	}
	return errors.New(p.command.ProcessState.String())
}

// lastWords keeps the end of what a child has written on standard error.
type lastWords struct{ text []byte }

func (w *lastWords) Write(data []byte) (int, error) {
	const most = 1 << 16
	w.text = append(w.text, data...)
	w.text = w.text[max(len(w.text)-most, 0):]
	return len(data), nil
}

// String returns the start of a panic's message, without the stacks that follow it, in one line.
func (w *lastWords) String() string {
	const most = 200
	text := string(w.text)
	if _, panicked, found := strings.Cut(text, "panicked at"); found {
		_, text, _ = strings.Cut(panicked, "\n")
	}
	for _, end := range []string{"note: run with", "stack backtrace", "goroutine "} {
		text, _, _ = strings.Cut(text, end)
	}
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
