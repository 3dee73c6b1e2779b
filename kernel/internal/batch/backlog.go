package batch

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// After an interrupt only so much of the end of the queue is shown, which a page draws at once.
const (
	keptText    = 16 << 10
	keptOutputs = 20
)

// dropBacklog leaves the last outputs in the queue, after a notice of what is gone.
func (q *Queue) dropBacklog() {
	var kept []*pending // last first
	var lostText, lostDisplays int
	room := keptText
	superseded := map[[2]string]bool{}
	for _, p := range slices.Backward(q.waiting) {
		if len(kept) >= keptOutputs {
			room = 0
		}
		switch {
		case p.Kind == "stream":
			end := lastLines(p.text, room)
			lostText += len(p.text) - len(end)
			room = max(room-len(p.text), 0)
			if len(end) == 0 {
				continue
			}
			p.text = end
		case room > 0:
		case p.Kind == "display_data":
			lostDisplays++
			continue
		case superseded[[2]string{p.Kind, p.target}]:
			continue
		}
		// The last update of each display stays, or that would show a state that is not the latest.
		superseded[[2]string{p.Kind, p.target}] = true
		kept = append(kept, p)
	}
	slices.Reverse(kept)
	q.inflow.waiting -= lostText
	if lostText > 0 || lostDisplays > 0 {
		kept = slices.Insert(kept, 0, lossNotice(lostText, lostDisplays))
	}
	q.waiting = kept
}

// lastLines returns an end of text with at most n bytes, from the start of a line if it has one.
func lastLines(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	end := text[len(text)-n:]
	if _, lines, _ := bytes.Cut(end, []byte("\n")); len(lines) > 0 {
		return lines
	}
	for len(end) > 0 && !utf8.RuneStart(end[0]) {
		end = end[1:]
	}
	return end
}

func lossNotice(text, displays int) *pending {
	lost := humanize.Bytes(uint64(text)) + " of text"
	switch {
	case text == 0:
		lost = fmt.Sprint(displays, " displays")
	case displays > 0:
		lost += fmt.Sprint(" and ", displays, " displays")
	}
	notice := "\nOutput cut: the interrupt dropped " + lost + " that had yet to be shown.\n"
	return &pending{Output: Output{Kind: "stream"}, target: "stderr", text: []byte(notice)}
}
