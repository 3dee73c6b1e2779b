// Generate copies Graphviz's WebAssembly build from the module that publishes it.
package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// The terms in scripts/internal/release/embedded/graphviz were written for this version.
const module = "github.com/goccy/go-graphviz@v0.2.10"

func main() {
	log.SetFlags(0)
	if err := fetch(); err != nil {
		log.Fatalf("copying graphviz.wasm from %s: %v", module, err)
	}
}

func fetch() error {
	answer, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return err
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(answer, &downloaded); err != nil {
		return err
	}
	build, err := os.ReadFile(filepath.Join(downloaded.Dir, "internal", "wasm", "graphviz.wasm"))
	if err != nil {
		return err
	}
	return os.WriteFile("graphviz.wasm", build, 0o644)
}
