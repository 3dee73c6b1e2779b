package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/gpu/internal/cuda"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/webgpu"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/tensor"
)

// Info describes a device, or a kind of device of which there is none.
type Info struct {
	// Name is what [Open] takes, such as "cuda:0". For a kind that has no device, it has no number.
	Name string
	// Model is what the driver calls it.
	Model string
	// Software reports whether the CPU only acts as a GPU, as with Mesa's lavapipe. That is slower than the CPU itself.
	Software bool
	// Missing says why it cannot be opened and what to do about that, or is "".
	Missing string
}

// String describes the device in one line.
func (i Info) String() string {
	parts := []string{i.Model}
	if i.Software {
		parts = append(parts, "a software adapter, which is slower than the CPU")
	}
	if i.Missing != "" {
		parts = append(parts, "not available: "+i.Missing)
	}
	return i.Name + ": " + strings.TrimPrefix(strings.Join(parts, "; "), "; ")
}

// A candidate is a device that may be opened.
type candidate struct {
	Info
	open func(name string) (engine.Driver, plan.Target, int, error)
}

// kinds are in the order of preference.
var kinds = []string{"cuda", "webgpu"}

// candidates returns at least one, which may only say what is missing.
func candidates(kind string) (found []candidate) {
	var err error
	if kind == "cuda" {
		var cards []cuda.Card
		cards, err = cuda.Cards()
		for _, card := range cards {
			c := candidate{Info{Model: card.Model + ", " + humanize.IBytes(uint64(card.Bytes))}, card.Open}
			if _, err := card.Compiler(); err != nil {
				c.Missing = err.Error()
			}
			found = append(found, c)
		}
	} else {
		var adapters []webgpu.Adapter
		adapters, err = webgpu.Adapters()
		alike := map[webgpu.Adapter]int{}
		for _, a := range adapters {
			before := alike[a]
			alike[a]++
			open := func(name string) (engine.Driver, plan.Target, int, error) { return a.Open(name, before) }
			found = append(found, candidate{Info{Model: a.Model, Software: a.Software}, open})
		}
	}
	if err != nil {
		return []candidate{{Info: Info{Name: kind, Missing: err.Error()}}}
	}
	for i := range found {
		found[i].Name = fmt.Sprint(kind, ":", i)
	}
	return found
}

// Devices lists the devices, CUDA's first, and for a kind that has none says what is missing.
func Devices() (all []Info) {
	for _, kind := range kinds {
		for _, c := range candidates(kind) {
			all = append(all, c.Info)
		}
	}
	return all
}

// Open returns a device for [tensor.Tensor.To]. The name is "cuda" or "webgpu"
// for the first of its kind, one with a number such as "cuda:1", or "" for the
// best present, which is a software adapter only if there is no other. Opening a
// device again gives the same one, unless that is lost: then it gives a new one, or
// an error. With an error it returns the CPU, so check that.
func Open(name string) (tensor.Device, error) {
	c, err := choose(name)
	var device *backend.Accelerator
	if err == nil {
		device, err = c.start()
	}
	if err != nil {
		return tensor.Device{}, fmt.Errorf("gpu.Open(%q): %w", name, err)
	}
	return tensor.Device(backend.HandleOf(device)), nil
}

func choose(name string) (candidate, error) {
	if name == "" {
		return best()
	}
	kind, number, numbered := strings.Cut(name, ":")
	index, err := strconv.ParseUint(number, 10, 31)
	if !slices.Contains(kinds, kind) || (numbered && err != nil) {
		return candidate{}, errors.New(`the name must be "cuda" or "webgpu", one of those with a number such as "cuda:1", or "" for the best present`)
	}
	found := candidates(kind)
	switch last := found[len(found)-1]; {
	case last.open == nil:
		return last, errors.New(last.Missing)
	case int(index) >= len(found):
		return last, fmt.Errorf("there is no such device: the last is %s", last.Name)
	case found[index].Missing != "":
		return last, errors.New(found[index].Missing)
	}
	return found[index], nil
}

func best() (candidate, error) {
	problems := "there is no GPU to use"
	for _, kind := range kinds {
		for _, c := range candidates(kind) {
			if c.Missing == "" {
				return c, nil
			}
			problems += "\n" + c.Name + ": " + c.Missing
		}
	}
	return candidate{}, errors.New(problems)
}

var opened = struct {
	sync.Mutex
	byName map[string]*backend.Accelerator
}{byName: map[string]*backend.Accelerator{}}

func (c candidate) start() (*backend.Accelerator, error) {
	opened.Lock()
	defer opened.Unlock()
	if known := opened.byName[c.Name]; known != nil && known.Backend.(*engine.Engine).Probe() == nil {
		return known, nil
	}
	driver, target, bytes, err := c.open(c.Name)
	if err != nil {
		return nil, err
	}
	e, err := engine.New(driver, target, bytes)
	if err != nil {
		return nil, err
	}
	// CUDA gives a process the same context again, however broken.
	if loss := e.Probe(); loss != nil {
		return nil, fmt.Errorf("%s is lost: %s. %s", c.Name, loss.Cause, loss.Advice)
	}
	opened.byName[c.Name] = &backend.Accelerator{Backend: e}
	return opened.byName[c.Name], nil
}
