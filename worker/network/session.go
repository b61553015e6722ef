package network

import (
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/proxy"
)

// JobConfig describes one job.
type JobConfig struct {
	// Repo is the repository's id, and Base is the base commit's.
	Repo, Base string
	// BaseFiles is the untouched base commit. It is read only when a host is not otherwise allowed, and may be nil.
	BaseFiles fs.FS
	// Allowed is the mission's network key.
	Allowed allowlist.List
	// Unrestricted allows every host.
	Unrestricted bool
	// Discover allows every host that has only public addresses, and records it for the repository's later jobs.
	Discover bool
	// Ecosystems returns what the project uses now. It is never called concurrently, and may be nil.
	Ecosystems func() []ecosystem.Name
	// HomeDirectory is the job's HOME on the worker's disk, and VisibleHome is the path that its commands see.
	HomeDirectory, VisibleHome string
	// CargoHome is the job's CARGO_HOME on the worker's disk. Other jobs may share it.
	CargoHome string
	// Listen listens on 127.0.0.1:port of the job's loopback; 0 picks a port. If it is nil, the job gets no proxy.
	Listen func(port int) (net.Listener, error)
	// SharesLoopback is true if the job is on the worker's own loopback. Listen is then called only with 0.
	SharesLoopback bool
}

// Session is the network access of one job.
type Session struct {
	router        *router
	server        *proxy.Server
	environment   []string
	loopbackPorts []int
}

func (s *Service) openSession(jobRouter *router) (*Session, error) {
	session := &Session{
		router:        jobRouter,
		loopbackPorts: jobRouter.listLoopbackPorts(),
		server: proxy.NewServer(proxy.Config{
			Route: jobRouter.findRoute, Dial: s.dial, ClientTLS: s.trust.newClientConfig, IssueCertificate: s.trust.issueCertificate,
		}),
	}
	proxyURL, err := session.startListeners(jobRouter.config)
	if err == nil {
		session.environment, err = s.configureJob(jobRouter, proxyURL)
	}
	if err != nil {
		session.server.Close()
		return nil, err
	}
	return session, nil
}

// startListeners starts the forwarders and the proxy. It returns the proxy's URL, or nil if the job gets no proxy.
func (s *Session) startListeners(config JobConfig) (*url.URL, error) {
	if config.Listen == nil {
		return nil, nil
	}
	if !config.SharesLoopback {
		for _, port := range s.loopbackPorts { // before the proxy, which could be given one of these ports
			listener, err := config.Listen(port)
			if err != nil {
				return nil, fmt.Errorf("forward localhost:%d to the job: %w", port, err)
			}
			s.server.ServeForwarder(listener, endpoint.Endpoint{Host: allowlist.Localhost, Port: port})
		}
	}
	listener, err := config.Listen(0)
	if err != nil {
		return nil, fmt.Errorf("start the job's proxy: %w", err)
	}
	s.server.ServeProxy(listener)
	address, err := endpoint.Parse(listener.Addr().String())
	if err != nil {
		return nil, fmt.Errorf("the address of the job's proxy: %w", err)
	}
	if config.SharesLoopback {
		s.loopbackPorts = append(s.loopbackPorts, address.Port)
	}
	return &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", address.Port)}, nil
}

// Environment returns the job's variables for proxies, mirrors, TLS roots and the JVM, as sorted NAME=value entries.
func (s *Session) Environment() []string { return slices.Clone(s.environment) }

// LoopbackPorts returns the ports of the worker's loopback that the job may reach. With SharesLoopback, the proxy's is one.
func (s *Session) LoopbackPorts() []int { return slices.Clone(s.loopbackPorts) }

// Denials returns one sentence for each refused host, with the setting that would allow it.
func (s *Session) Denials() []string { return s.router.denials.listDenials() }

// Close closes the listeners and every open connection, and stops any toolchain probe that the job started.
func (s *Session) Close() error {
	s.server.Close()
	return nil
}
