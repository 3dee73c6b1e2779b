package frontend

import (
	"context"
	"sync/atomic"
)

type secondInterruptKey struct{}

// WithInterrupts returns the context of a cell, and a function that interrupts it.
// The first interrupt ends the context, and the second closes SecondInterrupt.
func WithInterrupts(parent context.Context) (context.Context, context.CancelFunc) {
	second := make(chan struct{})
	ctx, cancel := context.WithCancel(context.WithValue(parent, secondInterruptKey{}, second))
	var count atomic.Int64
	return ctx, func() {
		cancel()
		if count.Add(1) == 2 {
			close(second)
		}
	}
}

// SecondInterrupt is closed when the user will not wait for an interrupted cell to clean up.
func SecondInterrupt(ctx context.Context) <-chan struct{} {
	second, _ := ctx.Value(secondInterruptKey{}).(chan struct{})
	return second
}
