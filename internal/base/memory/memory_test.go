package memory

import (
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/base/host"
)

func TestBudget(t *testing.T) {
	const physical = 16e9
	for _, c := range []struct {
		text             string
		group, hub, want uint64
		says             string
	}{
		{"", 0, 0, 8e9, "half of this machine's 16 GB"},
		{"", 32e9, 0, 8e9, "this machine's"},
		{"", 3e9, 0, 15e8, "half of the cgroup's 3.0 GB"},
		{"", 3e9, 1e9, 5e8, "half of the hub's 1.0 GB"},
		{"500MB", 3e9, 0, 5e8, "set by"},
		{"1.5 GiB", 0, 0, 3 << 29, "set by"},
		{"20G", 0, 0, 20e9, "set by"},
		{"3G", 3e9, 6e9, 2e9, "two thirds of the cgroup's"},
		{"lots", 3e9, 0, 15e8, "not a size"},
		{"-1G", 0, 0, 8e9, "not a size"},
		{"0", 0, 0, 8e9, "too little"},
		{"512", 0, 0, 8e9, "512 B, too little"},
	} {
		got := budgetFrom(c.text, physical, ceiling{c.group, "the cgroup's"}, ceiling{c.hub, "the hub's"})
		said := got.Reason
		if got.Fault != nil {
			said = got.Fault.Error()
		}
		if got.Bytes != c.want || !strings.Contains(said, c.says) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestReserveRefusesWhatCannotFit(t *testing.T) {
	for amount, count := range map[string]int{"8.8 TB": 1 << 40, "1.8e+19 bytes": 1 << 61, "7.4e+19 bytes": math.MaxInt} {
		mistake, ok := errors.AsType[host.Mistake](Reserve(count, 8))
		if !ok || !strings.Contains(mistake.Error(), "out of memory: this needs "+amount) {
			t.Errorf("Reserve(%d, 8) = %v; want a mistake that names %s", count, mistake, amount)
		}
	}
	if err := errors.Join(Reserve(1<<20, 8), Reserve(math.MaxInt, 0)); err != nil {
		t.Error(err)
	}
}

func TestReserveCountsLiveMemoryAndNotGarbage(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	held := make([]byte, 64<<20)
	if reserve(64<<20, 100<<20) == nil {
		t.Error("64 MiB fitted under 100 MiB beside 64 MiB in use")
	}
	runtime.KeepAlive(held)
	if err := reserve(64<<20, 100<<20); err != nil {
		t.Error(err)
	}
}
