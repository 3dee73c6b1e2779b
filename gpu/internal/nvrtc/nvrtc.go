// Package nvrtc compiles CUDA kernels, and keeps them on disk.
//
// NVRTC runs in a copy of the program, which this package's init takes over.
// It changes the signal handlers of its process in a way that Go does not
// survive, and only there can a compilation be interrupted.
package nvrtc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nabla-go/nabla/gpu/internal/child"
	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/base/host"
)

// Setting names the variable of the environment that has the library's path.
const Setting = "NABLA_NVRTC_LIB"

// A Compiler makes code for one kind of card.
type Compiler struct {
	Version      string
	architecture string
	where        search
	cache        cache

	mu    sync.Mutex
	child *child.Process
	idle  *time.Timer
}

// idleTime is how long the child waits for more work.
const idleTime = 30 * time.Second

// oldestFor13 is the lowest compute capability that NVRTC 13 compiles for.
const oldestFor13 = 75

// Find returns a compiler for a compute capability, such as 90, whose code a driver of some major version can load.
func Find(folders []string, driver, capability int) (*Compiler, error) {
	problem := errors.New("NVRTC, which compiles its kernels, is not installed")
	newest := driver
	if capability < oldestFor13 {
		newest = 12
	}
	for major := newest; major >= 12; major-- {
		name := fmt.Sprint("libnvrtc.so.", major)
		if runtime.GOOS == "windows" {
			name = fmt.Sprintf("nvrtc64_%d0_0.dll", major)
		}
		c := &Compiler{where: search{folders, []string{name}}}
		found, err := c.start()
		switch {
		case err != nil && !found.Missing:
			problem = err
		case err != nil:
		case int(found.Major) > driver:
			problem = fmt.Errorf("NVRTC %s is newer than the driver, which has CUDA %d", c.Version, driver)
		case !c.aim(found.Architectures, capability):
			problem = fmt.Errorf("NVRTC %s cannot compile for compute capability %d.%d", c.Version, capability/10, capability%10)
		default:
			c.cache, c.idle = openCache(), time.AfterFunc(idleTime, c.rest)
			return c, nil
		}
		c.stop()
	}
	return nil, fmt.Errorf(`%w; get it with "conda install -c conda-forge cuda-nvrtc cuda-version=%d", or set %s to that library`, problem, newest, Setting)
}

// aim picks the card's own code, or for a card newer than NVRTC the PTX of an older one, which the driver finishes.
func (c *Compiler) aim(known []int32, capability int) bool {
	known = slices.DeleteFunc(known, func(a int32) bool { return int(a) > capability })
	if len(known) == 0 {
		return false
	}
	if c.architecture = fmt.Sprint("sm_", capability); int(slices.Max(known)) != capability {
		c.architecture = fmt.Sprint("compute_", slices.Max(known))
	}
	return true
}

// Compile returns the code of a kernel, which ends in a zero, and the name that it has there.
func (c *Compiler) Compile(source string) (image []byte, name string, err error) {
	// Each kernel has a name of its own, by which a profiler's report leads to its text in the cache.
	name = fmt.Sprintf("nabla_%.16x", sha256.Sum256([]byte(c.Version+" "+c.architecture+" "+source)))
	if image = c.cache.get(name); image != nil {
		return image, name, nil
	}
	r := request{Source: strings.Replace(source, shader.Entry, name, 1), Architecture: c.architecture}
	answer, err := c.compile(r)
	if err == nil {
		c.cache.put(name, r.Source, answer.Image)
	}
	return answer.Image, name, err
}

// A Usage is what one thread of a kernel needs.
type Usage struct {
	Registers    int
	SpilledBytes int
}

var usageReport = regexp.MustCompile(`(?s)properties for ` + shader.Entry +
	`.*? (\d+) bytes spill stores.*?Used (\d+) registers`)

// Usage compiles a kernel for the assembler's report. There is none for a card that is newer than NVRTC.
func (c *Compiler) Usage(source string) (u Usage, err error) {
	answer, err := c.compile(request{Source: source, Architecture: c.architecture, Report: true})
	if err != nil {
		return u, err
	}
	numbers := usageReport.FindStringSubmatch(answer.Log)
	if numbers == nil {
		return u, fmt.Errorf("NVRTC %s gives no report for %s", c.Version, c.architecture)
	}
	_, err = fmt.Sscan(strings.Join(numbers[1:], " "), &u.SpilledBytes, &u.Registers)
	return u, err
}

func (c *Compiler) compile(r request) (answer reply, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.idle.Reset(idleTime)
	// Something may have ended the child while it was idle.
	for range 2 {
		if c.child == nil {
			if _, err = c.start(); err != nil {
				continue
			}
		}
		if err = c.ask(r, &answer); err == nil {
			break
		}
	}
	if err == nil && answer.Error != "" {
		err = fmt.Errorf("a kernel does not compile: %s", answer.Error)
	}
	return answer, err
}

func (c *Compiler) start() (found about, err error) {
	if c.child, err = child.Start(role); err != nil {
		return found, err
	}
	if err = c.ask(c.where, &found); err == nil && found.Error != "" {
		err = errors.New(found.Error)
		c.stop()
	}
	if c.Version == "" {
		c.Version = fmt.Sprintf("%d.%d", found.Major, found.Minor)
	}
	return found, err
}

// ask stops the child unless it gets its answer.
func (c *Compiler) ask(question, answer any) (err error) {
	ch, done, answered := c.child, make(chan error, 1), false
	go func() { done <- ch.Ask(question, answer) }()
	defer func() {
		if !answered {
			c.stop()
		}
	}()
	for tick := time.Tick(10 * time.Millisecond); ; host.Poll() {
		select {
		case err := <-done:
			if answered = err == nil; !answered {
				return fmt.Errorf("the process that compiles kernels has ended: %w", err)
			}
			return nil
		case <-tick:
		}
	}
}

func (c *Compiler) rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
}

func (c *Compiler) stop() {
	if c.child != nil {
		c.child.Stop()
		c.child = nil
	}
}
