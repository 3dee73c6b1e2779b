package crash

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
)

var shared = map[int]int{1: 1, 2: 2}

func whileWriting(f func()) {
	go func() {
		for i := 0; ; i++ {
			shared[i%100] = i
		}
	}()
	for {
		f()
	}
}

func descend(n int) int { return descend(n+1) + 1 } //nolint:staticcheck // it is meant to overflow

var sink int

// The keys are what the runtime itself prints for each.
var deaths = map[string]func(){
	"fatal error: concurrent map read and map write": func() {
		whileWriting(func() { reflect.ValueOf(shared).MapIndex(reflect.ValueOf(1)) })
	},
	"fatal error: concurrent map iteration and map write": func() {
		whileWriting(func() {
			for k := range shared {
				sink += k
			}
		})
	},
	"fatal error: sync: unlock of unlocked mutex": func() { new(sync.Mutex).Unlock() },
	"fatal error: stack overflow":                 func() { debug.SetMaxStack(1 << 20); sink = descend(0) },
	"panic: boom":                                 func() { panic("boom") },
}

func TestMain(m *testing.M) {
	if die := deaths[os.Getenv("NABLA_TEST_DEATH")]; die != nil {
		record, _ := Open(os.Args[1])
		record.Running("In[7]")
		die()
	}
	m.Run()
}

func TestTheNoticeGivesTheRuntimesOwnCause(t *testing.T) {
	for cause := range deaths {
		connection := filepath.Join(t.TempDir(), "kernel.json")
		if err := os.WriteFile(connection, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		victim := exec.CommandContext(t.Context(), os.Args[0], connection)
		victim.Env = append(victim.Environ(), "NABLA_TEST_DEATH="+cause, "GOMAXPROCS=2")
		if report, _ := victim.CombinedOutput(); !strings.Contains(string(report), cause) {
			t.Fatalf("the runtime said %.300s, not %q", report, cause)
		}
		record, notice := Open(connection)
		record.Close()
		if !strings.Contains(notice, "In[7]: "+cause+"\n") {
			t.Errorf("got %q, want %q", notice, cause)
		}
	}
}
