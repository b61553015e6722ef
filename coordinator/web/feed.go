package web

import (
	"context"
	"sync"
	"time"
)

// feedIdleTimeout is how long a feed without subscribers is kept, so that a reload or the next request can reuse it.
const feedIdleTimeout = 30 * time.Second

// feedRegistry runs one source for each key that has subscribers.
//
// A source publishes complete values, and a subscriber reads the latest when it is ready. So a slow subscriber
// needs no queue, and never blocks the source.
type feedRegistry[T any] struct {
	ctx    context.Context
	source func(ctx context.Context, key string, publish func(*T)) error

	mu    sync.Mutex
	byKey map[string]*feed[T]
}

type feed[T any] struct {
	cancel context.CancelFunc
	// subscriberCount is guarded by feedRegistry.mu.
	subscriberCount int

	mu     sync.Mutex
	latest feedSnapshot[T]
}

// feedSnapshot is the state of a feed at one time. value is nil before the first publication, and after an error.
type feedSnapshot[T any] struct {
	value *T
	err   error
	// replaced is closed when there is a newer snapshot.
	replaced chan struct{}
}

func newFeedRegistry[T any](ctx context.Context, source func(context.Context, string, func(*T)) error) *feedRegistry[T] {
	return &feedRegistry[T]{ctx: ctx, source: source, byKey: map[string]*feed[T]{}}
}

// subscribe returns the feed of key, which stays open at least until ctx ends. It restarts a feed that has failed.
func (r *feedRegistry[T]) subscribe(ctx context.Context, key string) *feed[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.byKey[key]
	if f == nil || f.getSnapshot().err != nil {
		sourceCtx, cancel := context.WithCancel(r.ctx)
		f = &feed[T]{cancel: cancel, latest: feedSnapshot[T]{replaced: make(chan struct{})}}
		r.byKey[key] = f
		go func() {
			err := r.source(sourceCtx, key, func(value *T) { f.publish(value, nil) })
			f.publish(nil, err)
		}()
	}
	f.subscriberCount++
	context.AfterFunc(ctx, func() { time.AfterFunc(feedIdleTimeout, func() { r.unsubscribe(key, f) }) })
	return f
}

func (r *feedRegistry[T]) unsubscribe(key string, f *feed[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f.subscriberCount--
	if f.subscriberCount > 0 {
		return
	}
	f.cancel()
	if r.byKey[key] == f {
		delete(r.byKey, key)
	}
}

func (f *feed[T]) publish(value *T, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.latest.replaced)
	f.latest = feedSnapshot[T]{value, err, make(chan struct{})}
}

func (f *feed[T]) getSnapshot() feedSnapshot[T] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest
}

// waitForValue blocks until the feed has a value or an error, and returns the latest.
func (f *feed[T]) waitForValue(ctx context.Context) (*T, error) {
	for {
		snapshot := f.getSnapshot()
		if snapshot.value != nil || snapshot.err != nil {
			return snapshot.value, snapshot.err
		}
		select {
		case <-snapshot.replaced:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
