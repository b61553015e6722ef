// Package network gives each job its only route out of the sandbox: a proxy in the worker that checks host names and
// adds registry credentials.
//
// A [Service] holds what the worker's jobs share: the user's settings, the certificate authority and the derived hosts.
// A [Session] holds one job's listeners, environment and denials.
package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/network/proxy"
	"github.com/muster/muster/worker/network/registry"
)

const projectCacheSize = 64

// Options configures a [Service].
type Options struct {
	// Limit is the worker's --allow-network: the most that missions may ask for, in the syntax of the network key plus
	// "none". Nil means no limit.
	Limit []string
	// StateDirectory gets the derived hosts, in its subdirectory network.
	StateDirectory string
	// LookupEnv reads the worker's environment. It is [os.LookupEnv] if nil. Variables with a registry's name in them,
	// such as CARGO_REGISTRIES_NAME_TOKEN, are looked up only if [os.Environ] lists them.
	LookupEnv func(string) (string, bool)
}

// Service opens the sessions of one worker. It is safe for concurrent use.
type Service struct {
	options       Options
	limit         allowlist.List
	variableNames []string
	settings      *registry.Settings
	trust         *trustStore
	// projects caches the registries of a repository's base commit.
	projects *lru.Cache[projectKey, []registry.Registry]
	defaults *toolchainDefaults

	selectUpstream func(*url.URL) (*url.URL, error)
	resolve        func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial           proxy.DialFunc
}

type projectKey struct{ repo, base string }

// NewService reads the user's settings. It starts no process.
func NewService(options Options) (*Service, error) {
	limit, err := parseLimit(options.Limit)
	if err != nil {
		return nil, fmt.Errorf("--allow-network: %w", err)
	}
	projects, err := lru.New[projectKey, []registry.Registry](projectCacheSize)
	if err != nil {
		return nil, err
	}
	if options.LookupEnv == nil {
		options.LookupEnv = os.LookupEnv
	}
	service := &Service{
		options: options, limit: limit, projects: projects,
		resolve: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext,
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		service.variableNames = append(service.variableNames, name)
	}
	service.settings = registry.Load(options.LookupEnv, service.variableNames)
	service.selectUpstream = service.settings.Upstream.ProxyFunc()
	service.trust = newTrustStore(service.settings, service.getenv)
	service.defaults = newToolchainDefaults(service)
	return service, nil
}

func parseLimit(texts []string) (allowlist.List, error) {
	isNone := func(text string) bool { return strings.EqualFold(strings.TrimSpace(text), allowlist.None) }
	switch {
	case texts == nil:
		texts = []string{allowlist.Open}
	case len(texts) == 1 && isNone(texts[0]):
		texts = nil
	case slices.ContainsFunc(texts, isNone):
		return nil, fmt.Errorf("%s cannot be combined with other entries", allowlist.None)
	}
	return allowlist.Parse(texts)
}

// SecretFiles returns the user's settings files that hold credentials. The sandbox must hide them.
func (s *Service) SecretFiles() []string { return slices.Clone(s.settings.SecretFiles) }

// Secrets returns the values of the credentials, for the redactor.
func (s *Service) Secrets() []string { return slices.Clone(s.settings.Secrets) }

// Warnings returns one sentence for each of the user's settings that jobs cannot use.
func (s *Service) Warnings() []string { return slices.Clone(s.settings.Warnings) }

// Open starts the proxy of one job and writes its settings files. ctx does not limit the session: call [Session.Close].
// If config.Allowed exceeds the worker's limit, the error is a [job.Fatal] failure.
func (s *Service) Open(ctx context.Context, config JobConfig) (*Session, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, entry := range config.Allowed {
		if !s.limit.Covers(entry) {
			return nil, job.Failf(job.CauseFatal, "the mission's network key has %s, which this worker's --allow-network does not allow: "+
				"remove the entry, or add it to --allow-network", entry)
		}
	}
	jobRouter := newRouter(s, config)
	jobRouter.sources = jobRouter.listJobSources()
	return s.openSession(jobRouter)
}

func (s *Service) getenv(name string) string {
	value, _ := s.options.LookupEnv(name)
	return value
}
