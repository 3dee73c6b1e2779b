package stdio

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"unicode/utf8"
)

// A pipe is one output stream.
type pipe struct {
	name     string
	variable **os.File
	original *os.File
	streams  *Streams

	mu      sync.Mutex
	writer  *os.File // nil until opened, and after a cell has closed it
	reached chan struct{}
}

// marker is written to find out when all before it has been read. It is not
// text, and only its first byte is 0xff.
const marker = "\xff\xfe\x00nabla flush\x00\xfe"

// open makes the pipe if there is none, and reports whether it did.
func (p *pipe) open() (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writer != nil {
		return false, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return false, err
	}
	p.writer, p.reached, *p.variable = writer, make(chan struct{}), writer
	go p.forward(reader, p.reached)
	return true, nil
}

func (p *pipe) flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writer == nil {
		return
	}
	if _, err := p.writer.WriteString(marker); err != nil {
		p.writer = nil
		return
	}
	<-p.reached
}

func (p *pipe) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if *p.variable = p.original; p.writer != nil {
		_ = p.writer.Close() // a cell may have closed it
		p.writer = nil
	}
}

func (p *pipe) forward(reader *os.File, reached chan<- struct{}) {
	defer close(reached)
	defer reader.Close()
	buffer, held := make([]byte, 64<<10), 0
	for {
		n, err := reader.Read(buffer[held:])
		rest := buffer[:held+n]
		for {
			text, after, found := bytes.Cut(rest, []byte(marker))
			if !found {
				break
			}
			p.send(text)
			reached <- struct{}{}
			rest = after
		}
		if err != nil {
			p.send(rest)
			return
		}
		whole := len(rest) - unfinished(rest)
		p.send(rest[:whole])
		held = copy(buffer, rest[whole:])
	}
}

// unfinished returns the length of the start of a marker or of a character that ends text.
func unfinished(text []byte) int {
	if i := bytes.LastIndexByte(text, marker[0]); i >= 0 && bytes.HasPrefix([]byte(marker), text[i:]) {
		return len(text) - i
	}
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

func (p *pipe) send(text []byte) {
	if len(text) > 0 {
		p.streams.cell.Load().out.Stream(p.name, strings.ToValidUTF8(string(text), "\uFFFD"))
	}
}
