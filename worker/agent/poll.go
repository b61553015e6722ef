package agent

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/shared/retry"
)

const (
	pollInterval = 25 * time.Millisecond
	pollTimeout  = 2 * time.Second
)

// startPeriodic calls action every interval until ctx ends or stop is called. stop waits for a running action.
func startPeriodic(ctx context.Context, interval time.Duration, action func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for retry.Sleep(ctx, interval) == nil {
			action()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// waitUntil polls condition until it is true, ctx ends or pollTimeout has passed.
func waitUntil(ctx context.Context, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	for !condition() {
		if retry.Sleep(ctx, pollInterval) != nil {
			return
		}
	}
}
