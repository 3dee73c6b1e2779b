// Package graphviz runs Graphviz's dot, which it compiles on first use.
//
// graphviz.wasm is goccy/go-graphviz's build. That module's Go packages are not
// used, since they compile it in init, which would cost every start of the kernel.
package graphviz

//go:generate go run ./generate

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

//go:embed graphviz.wasm
var build []byte

// A program is Graphviz as machine code.
type program struct {
	runtime wazero.Runtime
	code    wazero.CompiledModule
}

var compiled = sync.OnceValues(func() (program, error) {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, configuration())
	code, err := runtime.CompileModule(ctx, build)
	if err != nil {
		return program{}, err
	}
	// It imports the callbacks of renderers that are written in Go. The plain format uses none.
	callbacks := runtime.NewHostModuleBuilder("env")
	for _, f := range code.ImportedFunctions() {
		if module, name, _ := f.Import(); module == "env" {
			refuse := api.GoFunc(func(context.Context, []uint64) { panic("Graphviz called " + name) })
			callbacks.NewFunctionBuilder().WithGoFunction(refuse, f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	if _, err := callbacks.Instantiate(ctx); err != nil {
		return program{}, err
	}
	_, err = wasi_snapshot_preview1.Instantiate(ctx, runtime)
	return program{runtime, code}, err
})

// configuration keeps the machine code in the user's own cache folder, if there is one.
func configuration() wazero.RuntimeConfig {
	config := wazero.NewRuntimeConfig()
	folder, err := os.UserCacheDir()
	if err != nil {
		return config
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "nabla", "graphviz"))
	if err != nil {
		return config
	}
	return config.WithCompilationCache(cache)
}

// Plain lays out a graph in the DOT language, and returns it in Graphviz's plain format.
func Plain(dot string) (string, error) {
	p, err := compiled()
	if err != nil {
		return "", err
	}
	// Each graph gets an instance of its own, so that nothing in it needs freeing.
	ctx := context.Background()
	module, err := p.runtime.InstantiateModule(ctx, p.code, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return "", err
	}
	defer module.Close(ctx)
	g := &instance{module: module}
	plain := g.plain(dot)
	return plain, g.err
}

// An instance is one running Graphviz. After its first error it does nothing.
type instance struct {
	module api.Module
	err    error
}

// wordSize is the size of a pointer or an int in WebAssembly.
const wordSize = 4

func (g *instance) plain(dot string) string {
	const loadOnDemand = 1
	engine := g.bridge("getContextWithPlugins", g.bridge("SymList_default"), loadOnDemand)
	graph := g.bridge("memRead", g.text(dot))
	if graph == 0 {
		g.fail(errors.New("its DOT text has a syntax error"))
	}
	if status := g.bridge("Context_layout", engine, graph, g.text("dot")); status != 0 {
		g.fail(fmt.Errorf("dot ended with the status %d", status))
	}
	result := g.allocate(wordSize)
	if status := g.bridge("Context_renderData", engine, graph, g.text("plain"), result, g.allocate(wordSize)); status != 0 {
		g.fail(fmt.Errorf("writing the layout ended with the status %d", status))
	}
	// The result is the address of a text's address and length.
	header := g.word(result)
	plain, _ := g.module.Memory().Read(uint32(g.word(header)), uint32(g.word(header+wordSize)))
	return string(plain)
}

func (g *instance) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

func (g *instance) call(name string, args ...uint64) (result uint64) {
	if g.err != nil {
		return 0
	}
	results, err := g.module.ExportedFunction(name).Call(context.Background(), args...)
	g.fail(err)
	if len(results) == 0 {
		return 0
	}
	return uint64(api.DecodeU32(results[0]))
}

// bridge calls a wrapper of a C function, which stores the result through a last argument.
func (g *instance) bridge(name string, args ...uint64) uint64 {
	result := g.allocate(wordSize)
	g.call("wasm_bridge_"+name, append(args, result)...)
	return g.word(result)
}

func (g *instance) allocate(size int) uint64 { return g.call("malloc", uint64(size)) }

func (g *instance) word(address uint64) uint64 {
	word, _ := g.module.Memory().ReadUint32Le(uint32(address))
	return uint64(word)
}

func (g *instance) text(s string) uint64 {
	address := g.allocate(len(s) + 1)
	if address == 0 || !g.module.Memory().WriteString(uint32(address), s+"\x00") {
		g.fail(errors.New("it is too large"))
	}
	return address
}
