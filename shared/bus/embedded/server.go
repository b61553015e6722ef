package embedded

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/shared/bus/filestore"
)

const (
	endpointFile = "server.json"
	// unlimitedStoreBytes replaces the server's default limit, which is fixed by the free space at its start.
	unlimitedStoreBytes = 1 << 60
)

// Server is one process's handle on the NATS server of a state directory, whichever process runs it.
type Server struct {
	directory string
	store     filestore.Store
	lock      *flock.Flock
	// hub is nil unless this process is the hub.
	hub *hub
	// writeFailed is set from a write error of this process's server until its restart.
	writeFailed atomic.Bool

	mu sync.Mutex
	// instance is nil unless this process runs the server.
	instance        *server.Server
	endpoint        endpoint
	endpointWritten bool
	closed          bool
}

// endpoint is the content of endpointFile, which the lock holder writes once its server is ready.
type endpoint struct {
	Address string `json:"address"`
	Token   string `json:"token"`
	Hub     bool   `json:"hub,omitempty"`
}

// StartError means that this process holds the lock but cannot start the server, so a retry does not help.
type StartError struct{ error }

// ErrLocked means that another process holds the lock, and accepts no connection.
var ErrLocked = errors.New("another muster process holds it, but does not answer")

// New creates the state directory of store if it is missing. The server starts at the first connection.
func New(store filestore.Store) (*Server, error) {
	directory := store.StateDirectory
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, fmt.Errorf("create the state directory: %w", err)
	}
	return &Server{directory: directory, store: store, lock: flock.New(filepath.Join(directory, "server.lock"))}, nil
}

// Directory returns the state directory.
func (s *Server) Directory() string { return s.directory }

func (s *Server) joinPath(name string) string { return filepath.Join(s.directory, name) }

// GetCredentials returns the user and password for the latest connection.
func (s *Server) GetCredentials() (user, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return ownerUser, s.endpoint.Token
}

// IsConnectedToHub reports whether the latest connection was to a hub.
func (s *Server) IsConnectedToHub() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.endpoint.Hub
}

// IsInProcess reports whether this process runs the server.
func (s *Server) IsInProcess() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.instance != nil
}

// HasNoSubscriber reports whether this process runs the server, and no client subscribes to subject.
func (s *Server) HasNoSubscriber(subject string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.instance != nil && !s.instance.GlobalAccount().SubscriptionInterest(subject)
}

// InProcessConn implements nats.InProcessConnProvider. It starts the server if no other process has the lock.
func (s *Server) InProcessConn() (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, net.ErrClosed
	}
	if s.instance != nil {
		return s.instance.InProcessConn()
	}
	if s.hub == nil && s.HasHub() {
		return s.dialEndpoint(true)
	}
	locked, err := s.lock.TryLock()
	switch {
	case err != nil:
	case locked:
		err = s.startInstance()
	case s.hub != nil:
		return nil, ErrLocked
	default:
		return s.dialEndpoint(false)
	}
	if err != nil {
		return nil, &StartError{errors.Join(err, s.lock.Unlock())}
	}
	return s.instance.InProcessConn()
}

func (s *Server) dialEndpoint(expectHub bool) (net.Conn, error) {
	s.endpoint = endpoint{}
	encoded, err := os.ReadFile(s.joinPath(endpointFile))
	if err == nil {
		err = json.Unmarshal(encoded, &s.endpoint)
	}
	if err != nil || s.endpoint.Hub != expectHub {
		return nil, errors.Join(ErrLocked, err)
	}
	return net.DialTimeout("tcp", s.endpoint.Address, time.Second)
}

func (s *Server) startInstance() error {
	if err := s.salvageStore(); err != nil {
		return err
	}
	if err := removeIfExists(s.joinPath(endpointFile)); err != nil {
		return err
	}
	s.endpoint = endpoint{Token: rand.Text()}
	options := &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Username: ownerUser, Password: s.endpoint.Token, NoSigs: true,
		JetStream: true, StoreDir: s.directory, SyncAlways: true, NoSystemAccount: true, DisableJetStreamBanner: true,
		JetStreamMaxStore: unlimitedStoreBytes,
	}
	if s.hub != nil {
		s.endpoint = endpoint{Token: s.hub.passwords.Owner, Hub: true}
		if err := s.hub.configureServer(options); err != nil {
			return err
		}
	}
	instance, err := server.NewServer(options)
	if err != nil {
		return err
	}
	logger := &serverLogger{server: s}
	instance.SetLogger(logger, false, false)
	instance.Start()
	for logger.getFatalError() == nil && instance.Addr() == nil {
		time.Sleep(100 * time.Microsecond) // ReadyForConnections polls at a far longer interval
	}
	if err := logger.getFatalError(); err != nil {
		instance.Shutdown()
		return err
	}
	s.instance = instance
	if s.hub != nil {
		s.hub.Port = instance.Addr().(*net.TCPAddr).Port // workers reconnect to a restarted server at the same port
	}
	// Reads need no free space, so on a full disk only the other processes wait.
	if err := s.writeEndpoint(); err != nil && !errors.Is(err, syscall.ENOSPC) {
		s.stopInstance()
		return err
	}
	go s.superviseInstance(instance, logger)
	return nil
}

// writeEndpoint writes endpointFile. A hub has none until AcceptLocalClients.
func (s *Server) writeEndpoint() error {
	switch {
	case s.hub == nil:
		s.endpoint.Address = s.instance.Addr().String()
	case s.hub.localListener != nil:
		s.endpoint.Address = s.hub.localListener.Addr().String()
	default:
		return nil
	}
	encoded, _ := json.Marshal(s.endpoint)
	err := os.WriteFile(s.joinPath(endpointFile), encoded, 0o600)
	s.endpointWritten = err == nil
	return err
}

// RefuseConnections makes InProcessConn fail from now on, so that a reconnection cannot start the server.
func (s *Server) RefuseConnections() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

func (s *Server) stopInstance() {
	if s.instance == nil {
		return
	}
	_ = os.Remove(s.joinPath(endpointFile))
	s.instance.Shutdown()
	s.instance.WaitForShutdown()
	s.instance = nil
	s.endpointWritten = false
	s.writeFailed.Store(false)
	_ = os.WriteFile(s.joinPath(cleanStopFile), nil, 0o600) // without it, the next start verifies every block
}

func (s *Server) releaseDirectory() {
	s.stopInstance()
	_ = s.lock.Close()
}

// Close stops the server if this process runs it, and releases the state directory.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseDirectory()
	if s.hub != nil {
		s.hub.close()
	}
}
