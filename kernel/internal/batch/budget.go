package batch

import (
	"time"
	"unicode/utf8"
)

// By default a Jupyter server discards a cell's output beyond 3,000 messages,
// or 3,000,000 bytes of stream messages, in 3 seconds. It counts when it reads
// a message, which may be late, so these figures leave a margin.
const (
	window         = 3500 * time.Millisecond
	windowMessages = 2800
	windowBytes    = 2_900_000
	// floodBytes is what a page draws with ease.
	floodBytes = 100_000
	// envelope bounds the headers and signature of a message.
	envelope = 700
)

// A budget tracks what was sent in the last window.
type budget struct {
	spent []expense
	bytes int
}

type expense struct {
	at    time.Time
	bytes int
}

func (b *budget) messages() int {
	for len(b.spent) > 0 && time.Since(b.spent[0].at) > window {
		b.bytes -= b.spent[0].bytes
		b.spent = b.spent[1:]
	}
	return len(b.spent)
}

// spend reports whether one more message, with this stream text if any, may go now.
func (b *budget) spend(text []byte, allowance int) bool {
	cost := streamCost(text)
	if b.messages() >= windowMessages || cost > 0 && b.bytes > 0 && b.bytes+cost > allowance {
		return false
	}
	b.spent = append(b.spent, expense{time.Now(), cost})
	b.bytes += cost
	return true
}

// streamCost is the size of a stream message, in which JSON escapes some characters.
func streamCost(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	cost := envelope
	for _, r := range string(text) {
		switch {
		case r == '\n', r == '\r', r == '\t', r == '"', r == '\\':
			cost += len(`\n`)
		case r < ' ', r == utf8.RuneError, r == '\u2028', r == '\u2029':
			cost += len(`\u0000`)
		default:
			cost += utf8.RuneLen(r)
		}
	}
	return cost
}

// An inflow tracks the text that a cell prints.
type inflow struct {
	waiting int
	// recent is the bytes since a time within the last second.
	recent           int
	since, lastFlood time.Time
}

func (f *inflow) add(bytes int) {
	now := time.Now()
	if now.Sub(f.since) > time.Second {
		f.recent = 0
		f.since = now
	}
	f.waiting += bytes
	f.recent += bytes
	if f.recent > floodBytes {
		f.lastFlood = now
	}
}

func (f *inflow) floods() bool { return time.Since(f.lastFlood) < 2*time.Second }
