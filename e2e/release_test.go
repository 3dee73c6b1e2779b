//go:build unix

package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	module = "github.com/nabla-go/nabla"
	tag    = "v0.0.1"
)

// shell runs a developer's command in dir, with these additions to the environment.
func shell(t *testing.T, dir string, env []string, words ...string) string {
	t.Helper()
	c := exec.CommandContext(t.Context(), words[0], words[1:]...)
	c.Dir = dir
	c.Env = append(c.Environ(), append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ALLOW_PROTOCOL=file")...)
	var complaints strings.Builder
	c.Stderr = &complaints
	printed, err := c.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", c, err, printed, &complaints)
	}
	return strings.TrimSpace(string(printed))
}

// publish commits the working tree to a new repository, tags it, and returns its URL.
func publish(t *testing.T) string {
	t.Helper()
	repository := t.TempDir()
	shell(t, repository, nil, "git", "init", "--bare")
	tree := []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=."}
	shell(t, "..", tree, "git", "add", "--all")
	shell(t, "..", tree, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message", "Release")
	shell(t, "..", tree, "git", "tag", tag)
	return "file://" + repository
}

// tryAsUser installs a program and runs the tour, with no Go and no checkout at hand.
func tryAsUser(t *testing.T, nabla string) {
	t.Helper()
	if version := shell(t, "/", nil, nabla, "version"); !strings.HasPrefix(version, "nabla "+tag+" ") {
		t.Errorf("the version is %q", version)
	}
	runClient(t, "test_install.py", "NABLA="+nabla)
}

func TestInstallFromAnArchive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my downloads")
	clone := filepath.Join(t.TempDir(), "my clone")
	shell(t, "/", nil, "git", "clone", publish(t), clone)
	shell(t, clone, nil, "scripts/release", "--output", dir, "--platform", runtime.GOOS+"/"+runtime.GOARCH)
	check(t, os.RemoveAll(clone))

	name := strings.Join([]string{"nabla", tag, runtime.GOOS, runtime.GOARCH}, "-")
	archive, err := os.ReadFile(filepath.Join(dir, name+".tar.gz"))
	check(t, err)
	if sums := shell(t, dir, nil, "cat", "SHA256SUMS"); sums != fmt.Sprintf("%x  %s.tar.gz", sha256.Sum256(archive), name) {
		t.Errorf("the checksums are %q", sums)
	}
	shell(t, dir, nil, "tar", "-xzf", name+".tar.gz")
	nabla := filepath.Join(dir, name, "nabla")

	info, err := buildinfo.ReadFile(nabla)
	check(t, err)
	patterns := []string{"go/LICENSE", "graphviz/LICENSE-graphviz", "github.com/golang/freetype/licenses/ftl.txt"}
	for _, linked := range info.Deps {
		patterns = append(patterns, linked.Path+"/[LC][IiO][CcP]*")
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(dir, name, "third-party", pattern)); len(found) == 0 {
			t.Error("the archive lacks", pattern)
		}
	}
	tryAsUser(t, nabla)
}

func TestGoInstallFromAGitURL(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "go bin")
	setting := func(name string) string { return shell(t, ".", nil, "go", "env", name) }
	shell(t, t.TempDir(), []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + publish(t) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPRIVATE=" + filepath.Dir(module), "GOBIN=" + bin,
		// The tag must stay out of the developer's module cache. That serves the other modules, which go.sum has vouched for.
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + setting("GOMODCACHE") + "/cache/download," + setting("GOPROXY"), "GOSUMDB=off",
		// With -trimpath, those modules are not compiled again for their new place.
		"CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath",
	}, "go", "install", module+"@"+tag)
	tryAsUser(t, filepath.Join(bin, "nabla"))
}
