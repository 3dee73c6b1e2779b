package memory

import (
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/host"
)

func TestSetting(t *testing.T) {
	half := available() / 2
	for _, c := range []struct {
		text  string
		want  uint64
		wrong bool
	}{
		{"2G", 2e9, false}, {"500MB", 5e8, false}, {"1.5 GiB", 3 << 29, false},
		{"", half, false}, {"lots", half, true}, {"0", half, true}, {"-1G", half, true},
	} {
		if got, err := limitFrom(c.text); got != c.want || (err != nil) != c.wrong {
			t.Errorf("limitFrom(%q) = %d, %v; want %d", c.text, got, err, c.want)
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
