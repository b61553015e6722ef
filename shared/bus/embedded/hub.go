package embedded

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// These names must match HubConfig.Accounts.
const (
	ownerUser    = "muster"
	workerUser   = "worker"
	ownerAccount = "MUSTER"
)

// HubConfig specifies how the server of a state directory serves a fleet.
type HubConfig struct {
	// Accounts is NATS configuration, with a variable in place of each password.
	Accounts string
	// Host is empty unless other machines may connect. Port 0 selects a free port.
	Host string
	Port int
	TLS  *tls.Config
}

// hub is the additional state of a Server in the hub's process.
type hub struct {
	HubConfig
	passwords passwords
	// lock is held for the hub's lifetime. A process that runs the server stops it when it finds this lock held.
	lock *flock.Flock
	// localListener accepts commands on this machine, which then need neither the public address nor its certificate.
	localListener net.Listener
}

type passwords struct {
	Owner  string `json:"muster"`
	Worker string `json:"worker"`
}

// ErrHubExists refuses a second hub on one state directory.
var ErrHubExists = errors.New("another muster serve is using this state directory: use that hub, stop it, or set MUSTER_HOME to another directory")

func (s *Server) newHubLock() *flock.Flock { return flock.New(s.joinPath("hub.lock")) }

// HasHub reports whether a hub process is running on the state directory.
func (s *Server) HasHub() bool {
	probe := s.newHubLock()
	defer probe.Close()
	acquired, err := probe.TryRLock()
	return err == nil && !acquired
}

// EnableHub makes this process the hub. Call it before the first connection.
func (s *Server) EnableHub(ctx context.Context, config HubConfig) error {
	s.hub = &hub{HubConfig: config, lock: s.newHubLock()}
	lockCtx, cancel := context.WithTimeout(ctx, time.Second) // HasHub in another process holds the lock briefly
	defer cancel()
	_, err := s.hub.lock.TryLockContext(lockCtx, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return ErrHubExists
	}
	if err != nil {
		return err
	}
	s.hub.passwords, err = loadPasswords(s.joinPath("hub.json"))
	return err
}

// loadPasswords generates the passwords at the first start, and stores them so that workers can reconnect after a restart.
func loadPasswords(path string) (p passwords, err error) {
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		p = passwords{Owner: rand.Text(), Worker: rand.Text()}
		encoded, _ = json.Marshal(p)
		return p, os.WriteFile(path, encoded, 0o600)
	}
	if err == nil && (json.Unmarshal(encoded, &p) != nil || p.Owner == "" || p.Worker == "") {
		err = fmt.Errorf("%s is damaged: remove it to get new passwords", path)
	}
	return p, err
}

func (h *hub) configureServer(options *server.Options) error {
	options.Username = ""
	options.Password = ""
	variables := strings.NewReplacer(
		"$MUSTER_NATS_PASSWORD", strconv.Quote(h.passwords.Owner),
		"$MUSTER_NATS_WORKER_PASSWORD", strconv.Quote(h.passwords.Worker),
	)
	err := options.ProcessConfigString(variables.Replace(h.Accounts))
	for _, account := range options.Accounts {
		if account.Name == ownerAccount { // the streams are in the same account with and without a hub
			account.Name = server.DEFAULT_GLOBAL_ACCOUNT
		}
	}
	if h.Host != "" {
		options.Host = h.Host
		options.TLSConfig = h.TLS
	}
	if h.Port != 0 {
		options.Port = h.Port
	}
	return err
}

func (h *hub) close() {
	if h.localListener != nil {
		_ = h.localListener.Close()
	}
	_ = h.lock.Close()
}

// AcceptLocalClients lets the other commands on the state directory connect to the hub. They wait until it is called.
func (s *Server) AcceptLocalClients() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hub.localListener = listener
	go func() {
		for {
			clientConn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err == nil {
				go s.relayConnection(clientConn)
			}
		}
	}()
	return s.writeEndpoint()
}

func (s *Server) relayConnection(clientConn net.Conn) {
	defer clientConn.Close()
	serverConn, err := s.InProcessConn()
	if err != nil {
		return
	}
	go func() {
		defer serverConn.Close()
		_, _ = io.Copy(serverConn, clientConn)
	}()
	_, _ = io.Copy(clientConn, serverConn)
}

// GetHubURLs returns the hub's URLs, with the credentials of each account, for machines that reach it as host.
func (s *Server) GetHubURLs(host string) (workerURL, ownerURL string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hubURL := url.URL{Scheme: "nats", Host: net.JoinHostPort(host, strconv.Itoa(s.hub.Port))}
	if s.hub.TLS != nil {
		hubURL.Scheme = "tls"
	}
	formatURL := func(user, password string) string {
		hubURL.User = url.UserPassword(user, password)
		return hubURL.String()
	}
	return formatURL(workerUser, s.hub.passwords.Worker), formatURL(ownerUser, s.hub.passwords.Owner)
}
