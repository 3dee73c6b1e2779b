// Package graphviz runs Graphviz's dot, which it starts on first use.
package graphviz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goccy/go-graphviz/cgraph"
	"github.com/goccy/go-graphviz/gvc"

	"github.com/nabla-go/nabla/internal/show/diagram/graphviz/held"
)

// The library has one WebAssembly instance for the whole process.
var (
	mu     sync.Mutex
	engine *gvc.Context
)

// Plain lays out a graph in the DOT language, and returns it in Graphviz's plain format.
func Plain(dot string) (plain string, err error) {
	mu.Lock()
	defer mu.Unlock()
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	ctx := context.Background()
	if engine == nil {
		start()
		if engine, err = gvc.NewWithPlugins(ctx); err != nil {
			return "", err
		}
	}
	graph, err := cgraph.ParseBytes([]byte(dot))
	if err != nil {
		return "", err
	}
	defer graph.Close()
	if err := engine.Layout(ctx, graph, "dot"); err != nil {
		return "", err
	}
	var out strings.Builder
	err = errors.Join(engine.RenderData(ctx, graph, "plain", &out), engine.FreeLayout(ctx, graph))
	return out.String(), err
}

// start has the library keep its machine code in the user's own cache folder.
// It would use the temporary folder, where another user could lock or replace it.
func start() {
	if !held.Holding() {
		return
	}
	folder, err := os.UserCacheDir()
	if folder = filepath.Join(folder, "nabla"); err != nil || os.MkdirAll(folder, 0o700) != nil {
		folder = os.DevNull // nothing can be made there, so the library does without a cache
	}
	for _, variable := range []string{"TMPDIR", "TMP"} {
		if old, was := os.LookupEnv(variable); was {
			defer func() { _ = os.Setenv(variable, old) }()
		} else {
			defer func() { _ = os.Unsetenv(variable) }()
		}
		_ = os.Setenv(variable, folder)
	}
	held.Release()
}
