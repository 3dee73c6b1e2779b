package modules

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
)

// officialKey is the public key of Go's checksum database.
const officialKey = "sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8"

// verify compares a module's hash with the checksum database, unless the settings exempt it.
func verify(ctx context.Context, m module.Version, hash string) error {
	chosen := cmp.Or(setting("GOSUMDB"), "sum.golang.org")
	if chosen == "off" || module.MatchPrefixPatterns(cmp.Or(setting("GONOSUMDB"), setting("GOPRIVATE")), m.Path) {
		return nil
	}
	lines, err := sumdb.NewClient(newDatabase(ctx, chosen)).Lookup(m.Path, m.Version)
	if err != nil {
		return fmt.Errorf("the checksum database cannot vouch for it: %s", err.Error())
	}
	if !slices.Contains(lines, m.Path+" "+m.Version+" "+hash) {
		return fmt.Errorf("its checksum, %s, is not the one in the checksum database", hash)
	}
	return nil
}

// A database is a sumdb.ClientOps that keeps nothing between downloads.
type database struct {
	ctx          context.Context
	key, address string

	mu     sync.Mutex
	latest []byte // the signed tree
}

// newDatabase takes a GOSUMDB setting: a name or a key, and perhaps an address.
func newDatabase(ctx context.Context, chosen string) *database {
	key, address, _ := strings.Cut(chosen, " ")
	name, _, _ := strings.Cut(key, "+")
	d := &database{ctx: ctx, key: key, address: cmp.Or(address, name)}
	if key == "sum.golang.org" || key == "sum.golang.google.cn" {
		d.key = officialKey
	}
	// A proxy may serve the database too.
	for _, p := range proxies() {
		if address != "" || p.address == "direct" || p.address == "off" {
			break
		}
		if _, err := download(ctx, p.address+"/sumdb/"+name+"/supported"); err == nil {
			d.address = p.address + "/sumdb/" + name
			break
		}
	}
	return d
}

func (d *database) ReadRemote(path string) ([]byte, error) { return download(d.ctx, d.address+path) }

func (d *database) ReadConfig(file string) ([]byte, error) {
	if file == "key" {
		return []byte(d.key), nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.latest, nil
}

func (d *database) WriteConfig(_ string, _, latest []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.latest = latest
	return nil
}

func (*database) ReadCache(string) ([]byte, error) { return nil, fs.ErrNotExist }
func (*database) WriteCache(string, []byte)        {}
func (*database) Log(string)                       {}

// SecurityError has nothing to do: the lookup then fails.
func (*database) SecurityError(string) {}
