package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestTermsAreFoundWhereModulesKeepThem(t *testing.T) {
	terms := []string{"COPYING", "License.txt", "NOTICE", "THIRD_PARTY_LICENSES/Sun", "font/gofont/ttfs/README", "licenses/ftl.txt", "sub/LICENSE.md"}
	module := fstest.MapFS{}
	for _, name := range slices.Concat(terms, []string{"README", "license.go", "testdata/LICENSE", ".github/LICENSE"}) {
		module[name] = &fstest.MapFile{}
	}
	files := folder{}
	if err := files.add(module, ".", isTerms); err != nil || !slices.Equal(slices.Sorted(maps.Keys(files)), terms) {
		t.Errorf("found %v, %v", files, err)
	}
}

func TestMistakesStopTheRelease(t *testing.T) {
	for says, err := range map[string]error{
		"bare has no licence file":   folder{}.addTerms("bare", fstest.MapFS{"bare.go": {}}, isTerms),
		`unknown platform "mac/arm"`: release(t.Context(), t.TempDir(), []string{"linux/amd64", "mac/arm"}),
	} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestZipUnpacksIntoOneFolder(t *testing.T) {
	files := folder{"nabla.exe": []byte("program"), "docs/a.md": []byte("page")}
	packed, err := packZip("root", files.entries("nabla.exe"), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := zip.NewReader(bytes.NewReader(packed.content), int64(len(packed.content)))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := fs.ReadFile(unpacked, "root/"+name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}
