package memory

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// systemCeilings returns the limits that Linux may set, beside a cgroup's hard one.
func systemCeilings() []ceiling {
	root := os.DirFS("/")
	addresses, data := mapped(root)
	// Threads are yet to start, each with its stack, and the heap takes its addresses a stretch at a time.
	const threadStack, heapStretch = 8 << 20, 64 << 20
	addresses += uint64(runtime.GOMAXPROCS(0)+4)*threadStack + heapStretch
	return []ceiling{
		{throttledAt(root), "the cgroup's memory.high of"},
		{leftUnder(unix.RLIMIT_AS, addresses), "what ulimit -v leaves,"},
		{leftUnder(unix.RLIMIT_DATA, data), "what ulimit -d leaves,"},
	}
}

// throttledAt returns the lowest memory.high of this process's cgroup and those above it, or 0.
// Past it nothing is killed, but the process all but stands still.
func throttledAt(root fs.FS) (lowest uint64) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		own, isUnified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		if !isUnified {
			continue
		}
		for group := path.Join("/", own); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", group, "memory.high"))
			high, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64) // "max" is no limit
			if err == nil && (lowest == 0 || high < lowest) {
				lowest = high
			}
			if group == "/" {
				break
			}
		}
	}
	return lowest
}

// mapped returns the bytes of address space that this process has, and those of them that hold data.
func mapped(root fs.FS) (addresses, data uint64) {
	pages, _ := fs.ReadFile(root, "proc/self/statm")
	var other uint64
	_, _ = fmt.Sscan(string(pages), &addresses, &other, &other, &other, &other, &data)
	page := uint64(os.Getpagesize())
	return addresses * page, data * page
}

// leftUnder returns how much of a resource is still free, or 0 if it has no limit.
// Go's runtime takes about a gigabyte of addresses before it holds anything.
func leftUnder(resource int, used uint64) uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0
	}
	return max(limit.Cur, used+2*leastSetting) - used
}
