package debugger

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/textfile"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// A client knows a cell by a path with the hash of its text. No file is there: clients ask the kernel for the text.
const (
	hashSeed   = 0x6e61626c
	cellSuffix = ".go"
)

// JupyterLab shows a path as "Cell [3]" only if it has "ipykernel_" in it.
var cellPrefix = filepath.Join(os.TempDir(), fmt.Sprint("nabla_like_ipykernel_", os.Getpid()), "cell-")

func pathOfCell(text string) string { return fmt.Sprint(cellPrefix, murmur2([]byte(text)), cellSuffix) }

// murmur2 is the 32-bit MurmurHash2, the one hash that JupyterLab has.
func murmur2(data []byte) uint32 {
	const multiplier = 0x5bd1e995
	hash := hashSeed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * multiplier
		word ^= word >> 24
		hash = hash*multiplier ^ word*multiplier
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		hash = (hash ^ binary.LittleEndian.Uint32(tail[:])) * multiplier
	}
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}

// A location is a line of a cell or a file.
type location struct {
	path string
	line int
}

// A place is a site as a client knows it.
type place struct {
	location
	name   string
	column int
}

// sources remembers the texts and places that clients have been told of.
type sources struct {
	texts  sync.Map // by path
	paths  sync.Map // by text
	places sync.Map // by site
}

func (s *sources) forget() {
	s.texts.Clear()
	s.paths.Clear()
	s.places.Clear()
}

func (s *sources) addCell(text string) (path string) {
	known, ok := s.paths.Load(text)
	if !ok {
		known = pathOfCell(text)
		s.texts.Store(known, text)
		s.paths.Store(text, known)
	}
	return known.(string)
}

func (s *sources) text(path string) (string, error) {
	if text, ok := s.texts.Load(path); ok {
		return text.(string), nil
	}
	text, err := textfile.Read(path, source.MaxCell)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	return string(text), nil
}

func (d *Debugger) placeOf(at host.Site) *place {
	if known, ok := d.sources.places.Load(at); ok {
		return known.(*place)
	}
	p := &place{}
	if position, ok := d.session.Locate(at); ok {
		before, _ := position.Line()
		p.name = position.Cell
		p.line = position.LineNumber()
		p.column = 1 + utf8.RuneCountInString(before)
		p.path = d.session.Files()[position.Cell]
		if p.path == "" {
			p.path = d.sources.addCell(position.Text)
		}
	}
	d.sources.places.Store(at, p)
	return p
}

func (d *Debugger) dumpCell(cell struct{ Code string }) (any, error) {
	return map[string]string{"sourcePath": d.sources.addCell(cell.Code)}, nil
}

func (d *Debugger) source(asked dap.SourceArguments) (any, error) {
	if asked.Source == nil {
		asked.Source = &dap.Source{}
	}
	text, err := d.sources.text(asked.Source.Path)
	return dap.SourceResponseBody{Content: text, MimeType: "text/x-go"}, err
}

// modules lists files, which is what JupyterLab offers to open.
func (d *Debugger) modules(nothing) (any, error) {
	files := d.session.Files()
	list := []dap.Module{}
	for i, name := range slices.Sorted(maps.Keys(files)) {
		list = append(list, dap.Module{Id: i, Name: name, Path: files[name]})
	}
	return dap.ModulesResponseBody{Modules: list, TotalModules: len(list)}, nil
}
