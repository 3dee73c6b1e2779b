// Package parent notices the death of the Jupyter process that started a kernel.
package parent

import (
	"context"
	"os"
	"strconv"
	"time"
)

const pollInterval = 500 * time.Millisecond

// Watch calls died when that process has ended. It returns without doing so
// when ctx ends, or if the kernel was started to outlive its parent.
func Watch(ctx context.Context, died func()) {
	id, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID"))
	if err != nil || id <= 0 {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ended := probe(id); !ended(); {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
	died()
}
