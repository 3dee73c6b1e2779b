package memory

import (
	"testing"
	"testing/fstest"
)

func TestTheLowestMemoryHighCounts(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text + "\n")} }
	root := fstest.MapFS{
		"sys/fs/cgroup/users/memory.high":         file("3000"),
		"sys/fs/cgroup/users/ada/memory.high":     file("4000"),
		"sys/fs/cgroup/users/ada/lab/memory.high": file("max"),
		"sys/fs/cgroup/users/bob/memory.high":     file("1000"),
	}
	for groups, want := range map[string]uint64{
		"0::/users/ada/lab":             3000,
		"1:name=x:/\n0::/users/bob/lab": 1000,
		"0::/":                          0,
		"4:memory:/users/bob":           0,
	} {
		root["proc/self/cgroup"] = file(groups)
		if got := throttledAt(root); got != want {
			t.Errorf("in %q: got %d, want %d", groups, got, want)
		}
	}
}
