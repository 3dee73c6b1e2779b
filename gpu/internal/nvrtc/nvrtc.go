// Package nvrtc compiles CUDA kernels, and keeps them on disk.
//
// NVRTC runs in a copy of the program, which this package's init takes over.
// It changes the signal handlers of its process in a way that Go does not
// survive, and only there can a compilation be interrupted.
package nvrtc

import (
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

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
	child *child
	idle  *time.Timer
}

// idleTime is how long the child waits for more work.
const idleTime = 30 * time.Second

// Find returns a compiler for a compute capability, such as 90, whose code a driver of some major version can load.
func Find(folders []string, driver, capability int) (*Compiler, error) {
	problem := errors.New("NVRTC, which compiles its kernels, is not installed")
	for major := driver; major >= 12; major-- {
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
	return nil, fmt.Errorf(`%w; get it with "conda install -c conda-forge cuda-nvrtc cuda-version=%d", or set %s to that library`, problem, driver, Setting)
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
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.idle.Reset(idleTime)
	r := request{strings.Replace(source, shader.Entry, name, 1), c.architecture}
	var answer reply
	// An interrupt that was sent to the whole process group may have ended the child.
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
	if err == nil {
		c.cache.put(name, r.Source, answer.Image)
	}
	return answer.Image, name, err
}

type child struct {
	command *exec.Cmd
	input   io.Closer
	to      *gob.Encoder
	from    *gob.Decoder
}

func (c *Compiler) start() (found about, err error) {
	self, err := os.Executable()
	if err != nil {
		return found, err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(), childMark+"=1", "GODEBUG=asyncpreemptoff=1")
	input, inErr := command.StdinPipe()
	output, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return found, fmt.Errorf("the process that compiles kernels does not start: %w", err)
	}
	c.child = &child{command, input, gob.NewEncoder(input), gob.NewDecoder(output)}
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
	go func() {
		err := ch.to.Encode(question)
		if err == nil {
			err = ch.from.Decode(answer)
		}
		done <- err
	}()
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
	if ch := c.child; ch != nil {
		// It may have ended already.
		_, _, _ = ch.input.Close(), ch.command.Process.Kill(), ch.command.Wait()
		c.child = nil
	}
}
