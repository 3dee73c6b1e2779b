// Release builds nabla's archives and their checksums. scripts/release runs it, in the module's root.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nabla-go/nabla/internal/base/atomicfile"
)

const checksumFile = "SHA256SUMS"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	out := pflag.StringP("output", "o", "dist", "put the archives in `DIR`")
	chosen := pflag.StringSlice("platform", platforms, "build only for these `OS/ARCH`")
	pflag.Parse()
	if pflag.NArg() > 0 {
		log.Fatalf("release: unexpected argument %q; see --help", pflag.Arg(0))
	}
	if err := release(context.Background(), *out, *chosen); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(ctx context.Context, out string, chosen []string) error {
	for _, platform := range chosen {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("unknown platform %q; there are %s", platform, strings.Join(platforms, ", "))
		}
	}
	stage, err := os.MkdirTemp("", "nabla-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	archives := make([]archive, len(chosen))
	for i, platform := range chosen {
		log.Println("Building for", platform)
		if archives[i], err = assemble(ctx, platform, filepath.Join(stage, fmt.Sprint(i))); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	var sums bytes.Buffer
	for _, a := range archives {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(a.content), a.name)
		if err := save(filepath.Join(out, a.name), a.content); err != nil {
			return err
		}
	}
	return save(filepath.Join(out, checksumFile), sums.Bytes())
}

func save(path string, content []byte) error {
	log.Println("Writing", path)
	return atomicfile.Write(path, bytes.NewReader(content), 0o644)
}

// assemble gathers in dir what belongs in the platform's archive, and packs it.
func assemble(ctx context.Context, platform, dir string) (archive, error) {
	system, processor, _ := strings.Cut(platform, "/")
	program, pack := "nabla", packTar
	if system == "windows" {
		program, pack = "nabla.exe", packZip
	}
	target := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor, "GOAMD64=v1", "GOARM64=v8.0"}
	built := filepath.Join(dir, program)
	if _, err := goCommand(ctx, target, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", built, "."); err != nil {
		return archive{}, err
	}
	info, err := buildinfo.ReadFile(built)
	if err != nil {
		return archive{}, err
	}
	files, err := licences(ctx, info)
	if err != nil {
		return archive{}, err
	}
	if err := files.add(os.DirFS("."), ".", isManual); err != nil {
		return archive{}, err
	}
	if files[program], err = os.ReadFile(built); err != nil {
		return archive{}, err
	}
	version := strings.Trim(info.Main.Version, "()")
	return pack(strings.Join([]string{"nabla", version, system, processor}, "-"), files.entries(program), commitTime(info))
}

func isManual(name string) bool {
	return name == "README.md" || strings.HasPrefix(name, "docs/") || !strings.Contains(name, "/") && licenceName.MatchString(name)
}

func goCommand(ctx context.Context, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Env, command.Stderr = append(command.Environ(), env...), os.Stderr
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(printed)), nil
}
