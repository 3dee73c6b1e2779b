package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

type breakpoint struct {
	condition string

	mu sync.Mutex
	// compiled holds the condition for each stop on the line, as of an epoch of the definitions.
	compiled map[stopInBody]*expression
	epoch    uint64
}

type stopInBody struct {
	body *vm.DebugInfo
	at   host.Site
}

func (d *Debugger) setBreakpoints(asked dap.SetBreakpointsArguments) (any, error) {
	if !d.attached {
		return nil, errDetached
	}
	path := asked.Source.Path
	all := maps.Clone(*d.breakpoints.Load())
	maps.DeleteFunc(all, func(at location, _ *breakpoint) bool { return at.path == path })
	text, err := d.sources.text(path)
	lines, parses := d.session.StopLines(text)
	set := []dap.Breakpoint{}
	for _, wanted := range asked.Breakpoints {
		answer := dap.Breakpoint{Verified: true, Source: &dap.Source{Path: path}, Line: wanted.Line}
		switch next, _ := slices.BinarySearch(lines, wanted.Line); {
		case err != nil || !parses: // the text may come later, as after a restart
		case next < len(lines):
			answer.Line = lines[next]
		default:
			answer.Verified = false
			answer.Message = "there is no statement at or after this line"
		}
		if answer.Verified {
			all[location{path, answer.Line}] = &breakpoint{condition: strings.TrimSpace(wanted.Condition)}
		}
		set = append(set, answer)
	}
	d.breakpoints.Store(&all)
	// What Compile has recorded runs no cell code, until a function changes.
	d.session.Relink(true)
	return dap.SetBreakpointsResponseBody{Breakpoints: set}, nil
}

type breakpointsInSource struct {
	Source      string                 `json:"source"`
	Breakpoints []dap.SourceBreakpoint `json:"breakpoints"`
}

func (d *Debugger) listBreakpoints() []breakpointsInSource {
	all := *d.breakpoints.Load()
	inOrder := func(a, b location) int { return cmp.Or(cmp.Compare(a.path, b.path), a.line-b.line) }
	list := []breakpointsInSource{}
	for _, at := range slices.SortedFunc(maps.Keys(all), inOrder) {
		if len(list) == 0 || list[len(list)-1].Source != at.path {
			list = append(list, breakpointsInSource{Source: at.path})
		}
		last := &list[len(list)-1]
		last.Breakpoints = append(last.Breakpoints, dap.SourceBreakpoint{Line: at.line, Condition: all[at].condition})
	}
	return list
}

// holds reports whether the breakpoint's condition is true in a frame.
func (b *breakpoint) holds(d *Debugger, fr *vm.Frame, at host.Site) (bool, error) {
	if b.condition == "" {
		return true, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if epoch := d.machine.Epoch().Load(); epoch != b.epoch {
		b.compiled = map[stopInBody]*expression{}
		b.epoch = epoch
	}
	key := stopInBody{fr.DebugInfo(), at}
	if b.compiled[key] == nil {
		compiled, err := d.compile(b.condition, fr, func(reflect.Value) bool { return true })
		if err != nil {
			return false, err
		}
		b.compiled[key] = compiled
	}
	values, err := b.compiled[key].run(d.machine, fr)
	if err != nil {
		delete(b.compiled, key) // it may still be running
		return false, err
	}
	if len(values) != 1 || reflect.ValueOf(values[0]).Kind() != reflect.Bool {
		return false, errors.New("it is not a bool")
	}
	return reflect.ValueOf(values[0]).Bool(), nil
}

// filters says which events pause a goroutine, beside breakpoints.
type filters struct{ fatalPanics, allPanics, firstNaN bool }

var offeredFilters = []dap.ExceptionBreakpointsFilter{
	{Filter: "uncaught", Label: "Uncaught panics and errors", Description: "Pause at a panic that ends the cell"},
	{Filter: "raised", Label: "All panics", Description: "Pause at every panic, also one that is recovered"},
	{Filter: "nan", Label: "The first NaN", Description: "Pause where a cell first computes a NaN"},
}

func (d *Debugger) setFilters(asked dap.SetExceptionBreakpointsArguments) (any, error) {
	if !d.attached {
		return nil, errDetached
	}
	chosen := &filters{}
	fields := map[string]*bool{"uncaught": &chosen.fatalPanics, "raised": &chosen.allPanics, "nan": &chosen.firstNaN}
	for _, name := range asked.Filters {
		if fields[name] == nil {
			return nil, fmt.Errorf("there is no exception filter %q", name)
		}
		*fields[name] = true
	}
	d.filters.Store(chosen)
	d.session.Relink(true)
	return nothing{}, nil
}
