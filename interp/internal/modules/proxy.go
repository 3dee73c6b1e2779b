package modules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"
)

// fetchFromProxy downloads m where there is no go command, by the protocol of `go help goproxy`.
func fetchFromProxy(ctx context.Context, m module.Version) (module.Version, error) {
	needsGo := errors.New("it must come from its repository, which needs the go command")
	if module.MatchPrefixPatterns(cmp.Or(setting("GONOPROXY"), setting("GOPRIVATE")), m.Path) {
		return m, needsGo
	}
	var failure error
	for _, p := range proxies() {
		switch p.address {
		case "off":
			return m, cmp.Or(failure, errors.New("GOPROXY is off"))
		case "direct":
			return m, cmp.Or(failure, needsGo)
		}
		fetched, err := p.fetch(ctx, m)
		if err == nil || !p.yieldsAlways && !errors.Is(err, fs.ErrNotExist) {
			return fetched, err
		}
		failure = err
	}
	return m, cmp.Or(failure, errors.New("GOPROXY names no proxy"))
}

type proxy struct {
	address string
	// yieldsAlways lets the next one be asked after any error, and not only if this one lacks the module.
	yieldsAlways bool
}

func proxies() (list []proxy) {
	for group := range strings.SplitSeq(cmp.Or(setting("GOPROXY"), "https://proxy.golang.org,direct"), ",") {
		addresses := strings.Split(group, "|")
		for i, address := range addresses {
			if address = strings.TrimSpace(address); address != "" {
				list = append(list, proxy{strings.TrimSuffix(address, "/"), i < len(addresses)-1})
			}
		}
	}
	return list
}

func (p proxy) fetch(ctx context.Context, query module.Version) (module.Version, error) {
	m, err := p.resolve(ctx, query)
	if err != nil || isCached(m) {
		return m, err
	}
	path, version := escaped(m)
	data, err := download(ctx, p.address+"/"+path+"/@v/"+version+".zip")
	if err != nil {
		return m, err
	}
	return m, install(ctx, m, data)
}

// resolve turns a query into a version. The latest is the highest release, if there is one.
func (p proxy) resolve(ctx context.Context, query module.Version) (module.Version, error) {
	path, version := escaped(query)
	address := p.address + "/" + path + "/@v/" + version + ".info"
	if query.Version == "latest" {
		list, err := download(ctx, p.address+"/"+path+"/@v/list")
		if err != nil {
			return query, err
		}
		releases := slices.DeleteFunc(strings.Fields(string(list)), func(v string) bool {
			return !semver.IsValid(v) || semver.Prerelease(v) != "" || semver.Build(v) != ""
		})
		if len(releases) > 0 {
			m := module.Version{Path: query.Path, Version: slices.MaxFunc(releases, semver.Compare)}
			return m, module.Check(m.Path, m.Version)
		}
		address = p.address + "/" + path + "/@latest"
	}
	data, err := download(ctx, address)
	if err != nil {
		return query, err
	}
	m := module.Version{Path: query.Path}
	if err := json.Unmarshal(data, &struct{ Version *string }{&m.Version}); err != nil {
		return query, err
	}
	return m, module.Check(m.Path, m.Version)
}

// download returns what is at an address. Its error is an fs.ErrNotExist if nothing is.
func download(ctx context.Context, address string) ([]byte, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("GOPROXY or GOSUMDB has a malformed address")
	}
	if parsed.Scheme == "file" {
		return os.ReadFile(filepath.FromSlash(parsed.Path))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, modzip.MaxZipFile))
	case http.StatusNotFound, http.StatusGone:
		return nil, fmt.Errorf("%s: %w", parsed.Redacted(), fs.ErrNotExist)
	}
	return nil, fmt.Errorf("%s: %s", parsed.Redacted(), response.Status)
}

// install verifies a module's archive, and unpacks it into the module cache all at once.
func install(ctx context.Context, m module.Version, data []byte) error {
	final := cachedDir(m)
	if err := os.MkdirAll(filepath.Dir(final), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(final), ".nabla-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	archive := filepath.Join(scratch, "module.zip")
	if err := os.WriteFile(archive, data, 0o600); err != nil {
		return err
	}
	hash, err := dirhash.HashZip(archive, dirhash.Hash1)
	if err != nil {
		return err
	}
	if err := verify(ctx, m, hash); err != nil {
		return err
	}
	unpacked := filepath.Join(scratch, "module")
	if err := modzip.Unzip(unpacked, m, archive); err != nil {
		return err
	}
	return os.Rename(unpacked, final)
}
