package crash

import (
	"regexp"
	"strings"
)

const mapAdvice = "Two goroutines used one map at the same time. Guard the map with a sync.Mutex."

// The runtime prints "fatal error: …" before it begins to copy to the crash
// file, so the cause has to be read from the stack. The first match counts.
var causes = []struct{ frames, cause, advice string }{
	{`maps\.fatal\(.*\n.*\n.*(Iter\)\.Next|[mM]apIter|mapiter)`, "concurrent map iteration and map write", mapAdvice},
	{`maps\.fatal\(.*\n.*\n.*(mapaccess|Map\)\.[gG]et)`, "concurrent map read and map write", mapAdvice},
	{`maps\.fatal\(`, "concurrent map writes, or a read during a write", mapAdvice},
	{`sync\.fatal\(`, "sync: unlock of unlocked mutex", "Each Unlock needs a Lock before it."},
	{`runtime\.newstack\(`, "stack overflow", "Look for recursion without end, such as printing a value that contains itself."},
	{`runtime\.(sysMap|sysUsed|\(\*mcache\)\.(allocLarge|refill))`, "out of memory", "Work on smaller pieces of data."},
	{`runtime\.newm1?\(|runtime\.checkmcount\(`, "too many threads", "Start fewer goroutines that wait on files or programs."},
	{`runtime\.sigpanic\(`, "invalid memory access", "Look for a use of unsafe, or for goroutines that share a variable without a lock."},
}

// explain words a crash for the user, or returns "" if there was none.
func explain(cell, report string) string {
	switch {
	case report == "" && cell == "":
		return ""
	case report == "":
		return "The previous kernel was killed while it ran " + cell + ", so its variables are gone. " +
			"Unless you ended it yourself, the system probably ran out of memory.\n"
	}
	notice := "The previous kernel crashed"
	if cell != "" {
		notice += " while it ran " + cell
	}
	cause, advice := diagnose(report)
	notice += ": " + cause + "\n"
	if advice != "" {
		notice += advice + "\n"
	}
	return notice + "Go cannot recover from that, so its variables are gone: run your cells again. Jupyter's log has the full report.\n"
}

func diagnose(report string) (cause, advice string) {
	first, _, _ := strings.Cut(report, "\n")
	if strings.HasPrefix(first, "panic: ") || strings.HasPrefix(first, "SIG") {
		return first, ""
	}
	failedStack, _, _ := strings.Cut(report, "\n\n")
	for _, c := range causes {
		if regexp.MustCompile(c.frames).MatchString(failedStack) {
			return "fatal error: " + c.cause, c.advice
		}
	}
	return "a fatal error in the Go runtime", ""
}
