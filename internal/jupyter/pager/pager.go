// Package pager answers a cell that asks for help, such as "?math.Sin".
package pager

import "strings"

const usage = "Put a name after the ?, as in ?math.Sin, to read about it. %help tells about cells."

// An Inspector describes the name at a byte offset of a source.
type Inspector interface {
	Inspect(source string, offset int) (text string, found bool)
}

// Help returns the page for a cell that is one word with a question mark before or after it.
func Help(cell string, inspector Inspector) (page string, asked bool) {
	cell = strings.TrimSpace(cell)
	name := strings.TrimSpace(strings.Trim(cell, "?"))
	switch {
	case name == cell, strings.ContainsAny(name, " \t\r\n/\"'`"):
		return "", false
	case name == "":
		return usage, true
	}
	if text, found := inspector.Inspect(name, len(name)); found {
		return text, true
	}
	return "Nothing named " + name + " is defined.", true
}
