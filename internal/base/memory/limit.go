package memory

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	setting = "NABLA_MEMORY_LIMIT"
	// hubSetting is how JupyterHub tells a server of Spawner.mem_limit, which few spawners enforce.
	hubSetting = "MEM_LIMIT"
	// assumedMemory stands in where the system does not tell its memory.
	assumedMemory = 8 << 30
	// leastSetting is about what a kernel needs to check a cell.
	leastSetting = 32 << 20
)

// A Budget is the limit in force, and how it came about.
type Budget struct {
	Bytes  uint64
	Reason string
	// Fault is set if the user's setting could not be followed.
	Fault error
}

// A ceiling is an amount of memory that the whole process must stay under. 0 is none.
type ceiling struct {
	bytes uint64
	name  string
}

// InForce returns the budget of this process.
var InForce = sync.OnceValue(func() Budget {
	physical, err := memlimit.FromSystem()
	if err != nil {
		physical = assumedMemory
	}
	group, _ := memlimit.FromCgroup()
	hub, _ := humanize.ParseBytes(os.Getenv(hubSetting))
	ceilings := append(systemCeilings(), ceiling{group, "the cgroup's"}, ceiling{hub, "JupyterHub's"})
	budget := budgetFrom(os.Getenv(setting), physical, ceilings...)
	if budget.Fault != nil {
		fmt.Fprintf(os.Stderr, "nabla: %v; using %s\n", budget.Fault, humanize.Bytes(budget.Bytes))
	}
	return budget
})

// Limit returns how many bytes the heap may hold.
func Limit() uint64 { return InForce().Bytes }

// budgetFrom leaves room under each ceiling, since the heap overshoots its limit before that
// is noticed. A setting may exceed physical memory, as there may be swap.
func budgetFrom(text string, physical uint64, ceilings ...ceiling) Budget {
	lowest := ceiling{bytes: math.MaxUint64}
	for _, c := range ceilings {
		if c.bytes > 0 && c.bytes < lowest.bytes {
			lowest = c
		}
	}
	share := func(part string, c ceiling) string { return part + " of " + c.name + " " + humanize.Bytes(c.bytes) }
	usual := Budget{Bytes: physical / 2, Reason: share("half", ceiling{physical, "this machine's"})}
	if lowest.bytes < physical {
		usual = Budget{Bytes: lowest.bytes / 2, Reason: share("half", lowest)}
	}
	switch wanted, err := humanize.ParseBytes(text); {
	case text == "":
	case err != nil:
		usual.Fault = fmt.Errorf("%s=%q is not a size such as 2GB or 500MB", setting, text)
	case wanted < leastSetting:
		usual.Fault = fmt.Errorf("%s=%q is %s, too little to run a cell", setting, text, humanize.Bytes(wanted))
	case wanted > lowest.bytes/3*2:
		return Budget{Bytes: lowest.bytes / 3 * 2, Reason: share("two thirds", lowest) + ", the most that it allows"}
	default:
		return Budget{Bytes: wanted, Reason: "set by " + setting}
	}
	return usual
}

// Confine has the runtime give back free pages before the process grows much past the limit,
// unless $GOMEMLIMIT is set. It is for the nabla command, and not for a library to call.
func Confine() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(min(Limit(), math.MaxInt64/2)/4*5 + leastSetting))
	}
}
