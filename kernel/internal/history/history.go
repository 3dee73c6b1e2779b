// Package history remembers the cells that a kernel has run.
package history

import (
	"regexp"
	"slices"
	"strings"
)

// Session is the number of the only session: history ends with its kernel.
const Session = 1

const maxBytes = 16 << 20

// An Entry is one cell and the plain text of its value, if it had one.
type Entry struct {
	Line   int
	Input  string
	Output *string
}

func (e Entry) size() int {
	size := 64 + len(e.Input)
	if e.Output != nil {
		size += len(*e.Output)
	}
	return size
}

// A Log holds the latest entries, up to a total size.
type Log struct {
	entries []Entry
	size    int
}

// Add appends an entry, and forgets the oldest to make room.
func (l *Log) Add(e Entry) {
	l.entries = append(l.entries, e)
	l.size += e.size()
	for l.size > maxBytes && len(l.entries) > 1 {
		l.size -= l.entries[0].size()
		l.entries[0] = Entry{}
		l.entries = l.entries[1:]
	}
}

// A Query is the content of a history_request.
type Query struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    *int   `json:"stop"`
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

// Find returns the entries that q asks for, oldest first.
func (l *Log) Find(q Query) []Entry {
	found := slices.Clone(l.entries)
	switch q.Access {
	case "range":
		// Session 0 is the current one, and a negative one counts back from it.
		current := q.Session == 0 || q.Session == Session
		return slices.DeleteFunc(found, func(e Entry) bool {
			return !current || e.Line < q.Start || q.Stop != nil && *q.Stop > 0 && e.Line >= *q.Stop
		})
	case "search":
		found = search(found, q)
	}
	if q.N != nil && *q.N >= 0 && *q.N < len(found) {
		found = found[len(found)-*q.N:]
	}
	return found
}

func search(entries []Entry, q Query) []Entry {
	if q.Pattern != "" {
		wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)
		glob, err := regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(q.Pattern)) + `$`)
		if err != nil {
			return nil
		}
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return !glob.MatchString(e.Input) })
	}
	if q.Unique {
		latest := map[string]int{}
		for _, e := range entries {
			latest[e.Input] = e.Line
		}
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return latest[e.Input] != e.Line })
	}
	return entries
}
