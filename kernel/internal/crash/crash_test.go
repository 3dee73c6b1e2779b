package crash

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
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

// firstWords finds the cause as the runtime itself prints it. For a race, that varies from run to run.
var firstWords = regexp.MustCompile(`(?m)^(fatal error|panic): .*`)

var deaths = map[string]func(){
	"map read": func() {
		whileWriting(func() { reflect.ValueOf(shared).MapIndex(reflect.ValueOf(1)) })
	},
	"map iteration": func() {
		whileWriting(func() {
			for k := range shared {
				sink += k
			}
		})
	},
	"unlock":    func() { new(sync.Mutex).Unlock() },
	"recursion": func() { debug.SetMaxStack(1 << 20); sink = descend(0) },
	"panic":     func() { panic("boom") },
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
	for death := range deaths {
		connection := filepath.Join(t.TempDir(), "kernel.json")
		if err := os.WriteFile(connection, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		victim := exec.CommandContext(t.Context(), os.Args[0], connection)
		victim.Env = append(victim.Environ(), "NABLA_TEST_DEATH="+death, "GOMAXPROCS=2")
		report, _ := victim.CombinedOutput()
		said := firstWords.FindString(string(report))
		if said == "" {
			t.Fatalf("%s: the runtime said %.300s", death, report)
		}
		record, notice := Open(connection)
		record.Close()
		if !strings.Contains(notice, "In[7]: "+said+"\n") {
			t.Errorf("got %q, want %q", notice, said)
		}
	}
}
