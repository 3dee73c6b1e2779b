package nvrtc

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A cache is a folder with NAME.cu, the text of a kernel, and NAME.bin, a
// checksum and then its code. It only saves time, so its failures are passed over.
type cache string

const (
	cacheSetting  = "NABLA_CUDA_CACHE"
	maxCacheBytes = 256 << 20
)

func openCache() cache {
	folder := os.Getenv(cacheSetting)
	if folder == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		folder = filepath.Join(base, "nabla", "cuda")
	}
	if os.MkdirAll(folder, 0o700) != nil {
		return ""
	}
	cache(folder).prune(maxCacheBytes)
	return cache(folder)
}

// prune removes the oldest kernels until the others fit.
func (c cache) prune(room int64) {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if info, err := entry.Info(); err == nil && strings.HasPrefix(info.Name(), "nabla_") && (extension == ".cu" || extension == ".bin") {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			os.Remove(filepath.Join(string(c), file.Name()))
		}
	}
}

// get returns nil for a file that is missing, damaged or still being written. A driver trusts what it is given.
func (c cache) get(name string) (image []byte) {
	if c == "" {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(string(c), name+".bin"))
	if len(data) <= sha256.Size {
		return nil
	}
	if sum := sha256.Sum256(data[sha256.Size:]); !bytes.HasPrefix(data, sum[:]) {
		return nil
	}
	return data[sha256.Size:]
}

func (c cache) put(name, source string, image []byte) {
	if c != "" {
		path, sum := filepath.Join(string(c), name), sha256.Sum256(image)
		_ = os.WriteFile(path+".cu", []byte(source), 0o600)
		_ = os.WriteFile(path+".bin", append(sum[:], image...), 0o600)
	}
}
