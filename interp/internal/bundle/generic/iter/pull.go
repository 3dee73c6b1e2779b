// Package iter gives bodies to the generic functions of the standard iter.
package iter

import (
	"iter"
	"runtime"
)

// Pull turns seq into a function that returns its next value.
func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	c := &coroutine[V]{seq: seq, name: "iter.Pull"}
	return c.next, c.stop
}

type pair[K, V any] struct {
	key   K
	value V
}

// Pull2 is Pull for pairs.
func Pull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	c := &coroutine[pair[K, V]]{name: "iter.Pull2"}
	c.seq = func(yield func(pair[K, V]) bool) {
		seq(func(key K, value V) bool { return yield(pair[K, V]{key, value}) })
	}
	return func() (K, V, bool) {
		p, ok := c.next()
		return p.key, p.value, ok
	}, c.stop
}

// A coroutine runs seq in a goroutine that takes turns with its caller.
type coroutine[V any] struct {
	seq     iter.Seq[V]
	name    string
	turn    chan bool // nil until seq starts
	value   V
	running bool // it is seq's turn
	done    bool
	broken  bool // seq did not return: it panicked with failure, or else exited
	failure any
}

func (c *coroutine[V]) next() (V, bool) {
	var zero V
	if c.done {
		return zero, false
	}
	if c.running {
		panic(c.name + ": next called again before yield")
	}
	c.resume()
	value := c.value
	c.value = zero
	return value, !c.done
}

func (c *coroutine[V]) stop() {
	waiting := c.turn != nil && !c.done && !c.running
	c.done = true
	if waiting {
		c.resume()
	}
}

func (c *coroutine[V]) resume() {
	c.running = true
	if c.turn == nil {
		c.turn = make(chan bool)
		go c.run()
	} else {
		c.turn <- true
	}
	<-c.turn
	if c.failure != nil {
		panic(c.failure)
	}
	if c.broken {
		runtime.Goexit()
	}
}

func (c *coroutine[V]) run() {
	returned := false
	defer func() {
		c.failure = recover()
		c.done, c.broken = true, !returned
		close(c.turn)
	}()
	c.seq(c.yield)
	returned = true
}

func (c *coroutine[V]) yield(value V) bool {
	if c.done {
		return false
	}
	if !c.running {
		panic(c.name + ": yield called again before next")
	}
	c.value, c.running = value, false
	c.turn <- true
	<-c.turn
	return !c.done
}
