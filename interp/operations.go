package interp

import (
	"sync"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// operations maps the text of a cell to its source.Operations, once they were asked for.
var operations sync.Map

func (e environment) Source(at host.Site) host.Source {
	p, ok := e.locate(at)
	if !ok {
		return host.Source{}
	}
	found, parsed := operations.Load(p.Text)
	if !parsed {
		found, _ = operations.LoadOrStore(p.Text, source.Operations(p.Text))
	}
	return found.(map[int]host.Source)[p.Offset]
}
