package modules

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"
)

// served holds the files of the test's modules, by path and version.
var served = map[string]map[string]string{
	"example.com/Top@v1.0.0": {"go.mod": "module example.com/Top\n", "top.go": "package top\n"},
	"example.com/Top@v1.2.0": {
		"go.mod":      "module example.com/Top\ngo 1.22\nrequire example.com/needed v0.3.0\nrequire example.com/fortests v1.0.0\n",
		"sub/sub.go":  "package sub\nimport _ \"example.com/needed\"\n",
		"top_test.go": "package top\nimport _ \"example.com/fortests\"\n",
	},
	"example.com/needed@v0.3.0": {"go.mod": "module example.com/needed\n", "n.go": "package needed\n"},
	"example.com/forged@v1.0.0": {"go.mod": "module example.com/forged\n", "f.go": "package forged\n"},
}

func checksums(path, version string) ([]byte, error) {
	files := served[path+"@"+version]
	hash := func(prefix string, names ...string) string {
		sum, _ := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) {
			text := files[strings.TrimPrefix(name, prefix)]
			if strings.HasSuffix(name, "f.go") {
				text += "// as it was published"
			}
			return io.NopCloser(strings.NewReader(text)), nil
		})
		return sum
	}
	var names []string
	for name := range files {
		names = append(names, path+"@"+version+"/"+name)
	}
	return fmt.Appendf(nil, "%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n",
		path, version, hash(path+"@"+version+"/", names...), hash("", "go.mod")), nil
}

func serveProxy(w http.ResponseWriter, r *http.Request) {
	path, file, _ := strings.Cut(strings.ReplaceAll(r.URL.Path[1:], "!t", "T"), "/@v/")
	version := strings.TrimSuffix(file, filepath.Ext(file))
	files := served[path+"@"+version]
	switch {
	case file == "list" && path == "example.com/Top":
		fmt.Fprint(w, "v1.2.0\nv1.0.0\n")
	case files == nil:
		http.NotFound(w, r)
	case strings.HasSuffix(file, ".info"):
		fmt.Fprintf(w, `{"Version": %q}`, version)
	case strings.HasSuffix(file, ".mod"):
		fmt.Fprint(w, files["go.mod"])
	default:
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for name, text := range files {
			entry, _ := archive.Create(path + "@" + version + "/" + name)
			fmt.Fprint(entry, text)
		}
		_ = archive.Close()
		_, _ = data.WriteTo(w)
	}
}

// useOwnServers points the settings at a proxy and a checksum database of the test's, and at an empty cache.
func useOwnServers(t *testing.T) {
	signer, key, err := note.GenerateKey(rand.Reader, "localhost.localdev")
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(serveProxy))
	t.Cleanup(proxy.Close)
	database := httptest.NewServer(sumdb.NewServer(sumdb.NewTestServer(signer, checksums)))
	t.Cleanup(database.Close)
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"GOPROXY": proxy.URL, "GOSUMDB": key + " " + database.URL, "GOPATH": t.TempDir(), "GOFLAGS": "-modcacherw",
		"GOENV": "off", "GOMODCACHE": "", "GOPRIVATE": "", "GONOPROXY": "", "GONOSUMDB": "", "GOTOOLCHAIN": "local",
	} {
		t.Setenv(name, value)
	}
}

func none(string) bool { return false }

func TestFetchWithAndWithoutTheGoCommand(t *testing.T) {
	for name, searched := range map[string]string{"with": os.Getenv("PATH"), "without": ""} {
		t.Run(name, func(t *testing.T) {
			useOwnServers(t)
			t.Setenv("PATH", searched)
			var set Set
			m, err := set.Fetch(t.Context(), "example.com/Top/sub", none)
			if err != nil || m.String() != "example.com/Top@v1.2.0" {
				t.Fatal(m, err)
			}
			set.Add(m)
			for path, language := range map[string]string{"example.com/Top/sub": "go1.22", "example.com/needed": "go1.16"} {
				if at, err := set.Workspace().Find(path); err != nil || at.GoVersion != language {
					t.Errorf("%s: %v, %v", path, at, err)
				}
			}

			for query, want := range map[string]string{
				"example.com/forged@v1.0.0": "checksum",
				"example.com/Top@v9.0.0":    "cannot get",
				"-x@v1.0.0":                 "not a module's path",
			} {
				if _, err := set.Fetch(t.Context(), query, none); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: %v, want %q", query, err, want)
				}
			}
			if isDir(filepath.Join(cacheDir(), "example.com", "forged@v1.0.0")) {
				t.Error("a forged module is in the cache")
			}

			t.Setenv("GONOSUMDB", "example.com/forged")
			if _, err := set.Fetch(t.Context(), "example.com/forged@v1.0.0", none); err != nil {
				t.Errorf("GONOSUMDB does not exempt it: %v", err)
			}
			t.Setenv("GOPROXY", "off")
			if _, err := set.Fetch(t.Context(), "example.com/Top@v1.0.0", none); err == nil {
				t.Error("it downloads though GOPROXY is off")
			}
			if _, err := set.Fetch(t.Context(), "example.com/Top@v1.2.0", none); err != nil {
				t.Errorf("what is cached needs the proxy: %v", err)
			}
		})
	}
}

func TestAPrivateModuleIsNotAskedOfAProxy(t *testing.T) {
	useOwnServers(t)
	t.Setenv("PATH", "")
	t.Setenv("GOPRIVATE", "example.com")
	if _, err := new(Set).Fetch(t.Context(), "example.com/Top", none); err == nil || !strings.Contains(err.Error(), "go command") {
		t.Errorf("it ended with %v", err)
	}
}
