// Package bus connects Muster's roles through NATS JetStream: the event log, the work queue, the
// object stores and requests. Its API exposes no NATS type.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/bus/embedded"
)

// FleetPool is the pool of the long-lived coordinators and workers.
const FleetPool = "fleet"

// workerInbox is the reply prefix that the worker account may subscribe to.
const workerInbox = "_INBOX_worker"

// Bus is one process's connection. It reconnects for as long as it is open.
type Bus struct {
	conn *nats.Conn
	js   jetstream.JetStream
	// Pool names a coordinator and the workers that take its jobs. A command that runs a mission in
	// its own process has a private pool, so it never runs another mission with its keys and settings.
	Pool     string
	embedded *embedded.Server
	// prepared is set once the pool may have a work queue.
	prepared atomic.Bool
	// stalledAppends counts the appends that are being retried.
	stalledAppends atomic.Int64

	mu          sync.Mutex
	reconnected chan struct{}
	buckets     map[bucket]jetstream.ObjectStore

	documents atomic.Pointer[jetstream.Stream]
	// documentWriteMutex serializes this process's document writes, which avoids compare-and-swap conflicts.
	documentWriteMutex sync.Mutex
}

// RemoteConfig configures the connection to a fleet's NATS servers.
type RemoteConfig struct {
	// URL may list several servers, separated by commas.
	URL string
	// Credentials is the path of a NATS credentials file, and CA that of a certificate authority to trust.
	Credentials, CA string
	// Worker is set for workers and planners, whose credentials may subscribe only to workerInbox.
	Worker bool
}

// Connect connects to a fleet's NATS servers.
func Connect(remote RemoteConfig) (*Bus, error) {
	var options []nats.Option
	if remote.Credentials != "" {
		options = append(options, nats.UserCredentials(remote.Credentials))
	}
	if remote.Worker {
		options = append(options, nats.CustomInboxPrefix(workerInbox))
	}
	if remote.CA != "" {
		options = append(options, nats.RootCAs(remote.CA))
	}
	b, err := connect(remote.URL, FleetPool, append(options, nats.ReconnectWait(250*time.Millisecond))...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // that error repeats the password
		return nil, errors.New("the NATS URL cannot be read: write it as nats://USER:PASSWORD@HOST:4222")
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w; check that the server runs, and the address and password in MUSTER_NATS_URL or --nats", stripCredentials(remote.URL), err)
	}
	if !b.conn.AuthRequired() {
		b.Close()
		return nil, fmt.Errorf("the NATS server at %s asks for no credentials, so anyone who can reach it could run commands "+
			"on your workers: give it a user or a token, and put that in the URL", stripCredentials(remote.URL))
	}
	if b.isInboxDenied() {
		b.Close()
		return nil, errors.New("these NATS credentials cannot be used for this command: a worker's serve only muster worker and muster planner")
	}
	return b, nil
}

// isInboxDenied detects a permission violation on the reply inbox, which would make every request time out.
func (b *Bus) isInboxDenied() bool {
	probe, err := b.conn.SubscribeSync(b.conn.NewInbox())
	return err == nil && b.conn.FlushTimeout(requestTimeout) == nil && probe.Unsubscribe() == nil && errors.Is(b.conn.LastError(), nats.ErrPermissionViolation)
}

func stripCredentials(urls string) string {
	servers := strings.Split(urls, ",")
	for i, server := range servers {
		servers[i] = server[strings.LastIndex(server, "@")+1:]
	}
	return strings.Join(servers, ",")
}

func connect(url, pool string, options ...nats.Option) (*Bus, error) {
	b := &Bus{Pool: pool, reconnected: make(chan struct{}), buckets: map[bucket]jetstream.ObjectStore{}}
	var err error
	b.conn, err = nats.Connect(url, append(options,
		nats.Name("muster"), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.PingInterval(2*time.Second), nats.MaxPingsOutstanding(3),
		nats.ReconnectHandler(func(*nats.Conn) {
			b.mu.Lock()
			defer b.mu.Unlock()
			close(b.reconnected)
			b.reconnected = make(chan struct{})
		}),
		// A denied publish looks like a timeout to its sender. The cause arrives here.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("NATS reports an error", "error", err) }),
	)...)
	if err != nil {
		return nil, err
	}
	b.js, err = jetstream.New(b.conn, jetstream.WithPublishAsyncTimeout(requestTimeout))
	return b, err
}

// Reconnected returns a channel that is closed at the next reconnection.
func (b *Bus) Reconnected() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reconnected
}

// Close flushes buffered messages, closes the connection, and stops the embedded server if this process runs it.
func (b *Bus) Close() {
	if b.conn.IsConnected() {
		b.deleteOwnQueue()
		_ = b.conn.FlushTimeout(time.Second)
	}
	if b.embedded != nil {
		b.embedded.RefuseConnections()
		defer b.embedded.Close()
	}
	b.conn.Close()
}

// CreateStreams creates the streams that a coordinator needs, if they are missing.
func (b *Bus) CreateStreams(ctx context.Context) error {
	b.prepared.Store(true)
	var group errgroup.Group
	group.Go(func() error { return b.ensureStream(ctx, newMarkConfig(b.embedded != nil)) })
	group.Go(func() error { return b.ensureStream(ctx, newLogConfig()) })
	group.Go(func() error { return b.ensureStream(ctx, b.newQueueConfig()) })
	if b.Pool == FleetPool { // its workers may lack the permission to create them
		for _, name := range []bucket{packsBucket, recordsBucket, blobsBucket, transitBucket, copiesBucket} {
			group.Go(func() error {
				return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
					_, err := b.openBucket(ctx, name)
					return err
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return b.markUnmarkedLogs(ctx)
}

func (b *Bus) ensureStream(ctx context.Context, config jetstream.StreamConfig) error {
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			config.Replicas = b.getReplicaCount()
			_, err = b.js.CreateStream(ctx, config)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("open the JetStream stream %s: %w", config.Name, err)
	}
	return nil
}

func (b *Bus) getReplicaCount() int {
	if b.conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

// IsConnected reports whether the connection to NATS is up.
func (b *Bus) IsConnected() bool { return b.conn.IsConnected() }
