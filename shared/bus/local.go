package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/shared/bus/embedded"
	"github.com/muster/muster/shared/retry"
)

// OpenEmbedded connects to the server of a state directory, and starts it if no other process has.
// If that process is a hub, the connection joins the hub's fleet.
func OpenEmbedded(ctx context.Context, stateDirectory string) (*Bus, error) {
	server, err := embedded.New(newFileStore(stateDirectory))
	if err != nil {
		return nil, err
	}
	return connectEmbedded(ctx, server)
}

// OpenHub takes over the server of a state directory. Other commands on the directory wait until
// Embedded().AcceptLocalClients is called.
func OpenHub(ctx context.Context, stateDirectory string, config embedded.HubConfig) (*Bus, error) {
	server, err := embedded.New(newFileStore(stateDirectory))
	if err != nil {
		return nil, err
	}
	if err := server.EnableHub(ctx, config); err != nil {
		server.Close()
		return nil, err
	}
	return connectEmbedded(ctx, server)
}

// connectEmbedded retries while another process may be starting or stopping the server. It closes server on failure.
func connectEmbedded(ctx context.Context, server *embedded.Server) (*Bus, error) {
	startTime := time.Now()
	isFinal := false
	policy := retry.Policy{Delay: 10 * time.Millisecond, Timeout: retryTimeout, IsRetryable: func(error) bool { return !isFinal }}
	b, err := retry.DoValue(ctx, policy, func() (*Bus, error) {
		b, err := connect("", "local-"+strings.ToLower(rand.Text()[:10]), nats.InProcessServer(server), nats.UserInfoHandler(server.GetCredentials),
			nats.ReconnectWait(10*time.Millisecond), nats.ReconnectJitter(10*time.Millisecond, 0))
		_, isFinal = errors.AsType[*embedded.StartError](err)
		if err == nil || time.Since(startTime) <= 2*pingTimeout {
			return b, err
		}
		if cause := diagnoseConnectError(server, err); cause != nil {
			isFinal = true
			return nil, cause
		}
		return nil, err
	})
	if err != nil {
		server.Close()
		return nil, fmt.Errorf("open the state directory %s: %w", server.Directory(), err)
	}
	b.embedded = server
	if server.IsConnectedToHub() {
		b.Pool = FleetPool
	}
	if err := b.announcePresence(); err != nil {
		b.Close()
		return nil, err
	}
	go b.sweepQueues()
	return b, nil
}

// diagnoseConnectError returns the cause of err if the user must remove it, and otherwise nil.
func diagnoseConnectError(server *embedded.Server, err error) error {
	if diskErr := server.CheckFreeSpace(); diskErr != nil {
		return fmt.Errorf("it needs %w", diskErr)
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return fmt.Errorf("%w; if you suspended it with Ctrl-Z, continue it with fg", embedded.ErrLocked)
	}
	return nil
}

// Embedded returns the server of the state directory, or nil if the bus is connected to a separate NATS server.
func (b *Bus) Embedded() *embedded.Server { return b.embedded }

// IsEmbedded reports whether the server is that of a state directory on this machine.
func (b *Bus) IsEmbedded() bool { return b.embedded != nil }

// HasHubEnded reports whether this connection was made to the hub of its state directory, and that hub has exited.
func (b *Bus) HasHubEnded() bool {
	return b.embedded != nil && b.Pool == FleetPool && !b.embedded.HasHub()
}

// WithoutServer releases the state directory to other processes until run returns. See embedded.Server.RunReleased.
func (b *Bus) WithoutServer(run func()) {
	if b.embedded == nil {
		run()
		return
	}
	b.embedded.RunReleased(run)
}
