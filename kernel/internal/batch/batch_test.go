package batch

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

type sent struct {
	Output
	at time.Time
}

// drain returns what a Queue sends, having checked it against the default limits of a Jupyter server.
func drain(t *testing.T, fill func(*Queue)) (all []sent) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		q := New(func(o Output) { all = append(all, sent{o, time.Now()}) })
		fill(q)
		q.Drain(t.Context())
	})
	sizes, oldest, bytes := make([]int, len(all)), 0, 0
	for i, o := range all {
		if o.Kind == "stream" {
			text, _ := json.Marshal(o.Content)
			sizes[i] = len(text)
		}
		for bytes += sizes[i]; o.at.Sub(all[oldest].at) > 3*time.Second; oldest++ {
			bytes -= sizes[oldest]
		}
		if i-oldest >= 3000 || bytes >= 3_000_000 {
			t.Fatalf("%d messages with %d bytes in three seconds", i-oldest, bytes)
		}
	}
	return all
}

func TestAlternatingStreamsEachArriveWhole(t *testing.T) {
	var want strings.Builder
	all := drain(t, func(q *Queue) {
		for i := range 200_000 {
			line := strconv.Itoa(i) + " \"é\x01\n"
			want.WriteString(line)
			q.Stream("stdout", line)
			q.Stream("stderr", line)
		}
	})
	got := map[any]string{}
	for _, o := range all {
		got[o.Content["name"]] += o.Content["text"].(string)
	}
	if got["stdout"] != want.String() || got["stderr"] != want.String() {
		t.Error("the text changed")
	}
}

func TestEveryDisplayArrives(t *testing.T) {
	all := drain(t, func(q *Queue) {
		for range 5000 {
			q.Display(frontend.Bundle{}, "")
		}
	})
	if len(all) != 5000 {
		t.Errorf("got %d", len(all))
	}
}

func TestAFastAnimationSkipsFramesButNotTheLast(t *testing.T) {
	const frames = 100_000
	for name, draw := range map[string]func(*Queue, frontend.Bundle){
		"update": func(q *Queue, b frontend.Bundle) { q.Update(b, "id") },
		"clear":  func(q *Queue, b frontend.Bundle) { q.Clear(true); q.Display(b, "") },
	} {
		all := drain(t, func(q *Queue) {
			for i := range frames {
				draw(q, frontend.Bundle{Data: map[string]any{"frame": i + 1}})
			}
		})
		if last := all[len(all)-1].Content["data"].(map[string]any)["frame"]; last != frames || len(all) > 2*crowd {
			t.Errorf("%s: %d messages, ending at frame %v", name, len(all), last)
		}
	}
}

func TestAnInterruptShowsOnlyTheEndOfAnEndlessLoop(t *testing.T) {
	const lines = 1_000_000
	var stdout, stderr strings.Builder
	var frame any
	drain(t, func(*Queue) {
		q := New(func(o Output) {
			switch o.Content["name"] {
			case "stdout":
				stdout.WriteString(o.Content["text"].(string))
			case "stderr":
				stderr.WriteString(o.Content["text"].(string))
			default:
				frame = o.Content["data"].(map[string]any)["frame"]
			}
		})
		for i := range lines {
			q.Stream("stdout", "line "+strconv.Itoa(i+1)+"\n")
			if i%10_000 == 0 && i <= lines/2 {
				q.Update(frontend.Bundle{Data: map[string]any{"frame": i}}, "id")
				time.Sleep(time.Second / 20)
			}
		}
		interrupted, interrupt := context.WithCancel(context.Background())
		interrupt()
		q.Drain(interrupted)
	})
	text := stdout.String()
	if len(text) > 2*floodBytes || !strings.HasSuffix(text, "line 1000000\n") || frame != lines/2 {
		t.Errorf("got %d bytes that end in %q, and frame %v", len(text), text[len(text)-20:], frame)
	}
	if !strings.Contains(stderr.String(), "the interrupt dropped 12 MB of text") {
		t.Errorf("the notice is %q", stderr.String())
	}
}

func TestProgressAfterALargeTextIsNotHeldUp(t *testing.T) {
	var began time.Time
	all := drain(t, func(q *Queue) {
		began = time.Now()
		q.Stream("stdout", strings.Repeat("x", 1_000_000))
		q.Stream("stderr", "step 1")
		time.Sleep(time.Minute)
	})
	if late := all[len(all)-1].at.Sub(began); late > 3*time.Second {
		t.Errorf("it came after %v", late)
	}
}
