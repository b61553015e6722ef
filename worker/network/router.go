package network

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/proxy"
	"github.com/muster/muster/worker/network/registry"
)

const (
	routeLifetime  = time.Minute
	resolveTimeout = 20 * time.Second
	// upstreamResolveTimeout is short because a network with a proxy often has no DNS for outside names.
	upstreamResolveTimeout = 2 * time.Second
)

var loopbackAddresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// router decides which endpoints one job may reach, and how.
type router struct {
	service *Service
	config  JobConfig
	// sources are consulted in order, until one grants the scope of the target's addresses.
	sources []source
	denials denialLog

	routesMutex sync.Mutex
	routes      map[endpoint.Endpoint]cachedRoute
	// projectMutex serializes the uses of config.BaseFiles and config.Ecosystems.
	projectMutex sync.Mutex
}

type cachedRoute struct {
	route  proxy.Route
	expiry time.Time
}

func newRouter(service *Service, config JobConfig) *router {
	return &router{service: service, config: config, routes: map[endpoint.Endpoint]cachedRoute{}}
}

// findRoute implements [proxy.Router].
func (r *router) findRoute(ctx context.Context, target endpoint.Endpoint) (proxy.Route, error) {
	r.routesMutex.Lock()
	cached := r.routes[target]
	r.routesMutex.Unlock()
	if time.Now().Before(cached.expiry) {
		return cached.route, nil
	}
	route, err := r.authorizeTarget(ctx, target)
	if err != nil {
		return proxy.Route{}, err
	}
	route.Credentials = r.findCredentials(ctx, target)
	r.routesMutex.Lock()
	defer r.routesMutex.Unlock()
	r.routes[target] = cachedRoute{route: route, expiry: time.Now().Add(routeLifetime)}
	return route, nil
}

// authorizeTarget resolves target only after a source has allowed its name, since a DNS query can carry data.
func (r *router) authorizeTarget(ctx context.Context, target endpoint.Endpoint) (proxy.Route, error) {
	var route proxy.Route
	var lookupErrors []error
	required := endpoint.NoScope
	if target.IsLocalhost() {
		required = endpoint.Local
	}
	for _, candidate := range r.sources {
		if candidate.maxScope < required {
			continue
		}
		granted, err := candidate.lookup(ctx, target)
		if err != nil {
			lookupErrors = append(lookupErrors, err)
		}
		if granted.scope == endpoint.NoScope {
			continue
		}
		if route.Target != target {
			route, err = r.resolveRoute(ctx, target)
			if err != nil {
				return proxy.Route{}, err
			}
			required = r.getRequiredScope(route)
		}
		if granted.scope >= required {
			return route, r.recordGrant(target, granted)
		}
	}
	if ctx.Err() != nil {
		return proxy.Route{}, ctx.Err()
	}
	reason := describeDenial(target, route.Addresses, r.service.limit, lookupErrors)
	r.denials.addDenial(target.FormatAllowlistEntry(), reason)
	return proxy.Route{}, &proxy.DeniedError{Reason: reason}
}

// resolveRoute returns the addresses of target and the upstream proxy for it. With a proxy, the name need not resolve.
func (r *router) resolveRoute(ctx context.Context, target endpoint.Endpoint) (proxy.Route, error) {
	if target.IsLocalhost() {
		return proxy.Route{Target: target, Addresses: loopbackAddresses}, nil
	}
	scheme := "https"
	if target.Port == 80 || r.service.isPlainHTTPRegistry(target) {
		scheme = "http"
	}
	upstream, err := r.service.selectUpstream(&url.URL{Scheme: scheme, Host: target.String()})
	if err != nil {
		return proxy.Route{}, fmt.Errorf("the worker's proxy variables: %w", err)
	}
	timeout := resolveTimeout
	if upstream != nil {
		timeout = upstreamResolveTimeout
	}
	addresses, err := r.resolveHost(ctx, target.Host, timeout)
	if err != nil && upstream == nil {
		return proxy.Route{}, err
	}
	if endpoint.ScopeOf(addresses...) == endpoint.Local {
		upstream = nil
	}
	return proxy.Route{Target: target, Addresses: addresses, Upstream: upstream}, nil
}

// resolveHost returns the addresses of host, IPv4 first.
func (r *router) resolveHost(ctx context.Context, host string, timeout time.Duration) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	if err == nil {
		return []netip.Addr{literal}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	resolved, err := r.service.resolve(ctx, "ip", host)
	addresses := make([]netip.Addr, len(resolved))
	for i, address := range resolved {
		addresses[i] = address.Unmap()
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return addresses, err
}

// getRequiredScope treats another name for a loopback port that the mission lists as public: it opens nothing new.
func (r *router) getRequiredScope(route proxy.Route) endpoint.Scope {
	isListedPort := r.config.Allowed.Covers(allowlist.Entry{Host: allowlist.Localhost, Port: route.Target.Port})
	if isListedPort && areLocalhost(route.Addresses) {
		return endpoint.Public
	}
	return max(endpoint.Public, endpoint.ScopeOf(route.Addresses...))
}

func areLocalhost(addresses []netip.Addr) bool {
	isOther := func(address netip.Addr) bool { return !slices.Contains(loopbackAddresses, address) }
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, isOther)
}

func (s *Service) isPlainHTTPRegistry(target endpoint.Endpoint) bool {
	return slices.ContainsFunc(s.settings.Registries, func(candidate registry.Registry) bool {
		return candidate.Endpoint == target && candidate.URL.Scheme == "http"
	})
}

// findCredentials returns the credentials for target. A project's registry gets a login only over TLS.
func (r *router) findCredentials(ctx context.Context, target endpoint.Endpoint) []credential.Credential {
	settings := r.service.settings
	credentials := slices.DeleteFunc(slices.Clone(settings.Credentials), func(c credential.Credential) bool { return c.Endpoint != target })
	if settings.HasLoginFor(target.Host) {
		registries, _ := r.findProjectRegistries(ctx, target) // without them, the registry answers 401
		for _, projectRegistry := range registries {
			if projectRegistry.URL.Scheme == "https" {
				credentials = append(credentials, settings.BindLogins(projectRegistry)...)
			}
		}
	}
	usesTLS := slices.ContainsFunc(credentials, func(c credential.Credential) bool { return c.UsesTLS })
	return slices.DeleteFunc(credentials, func(c credential.Credential) bool { return c.UsesTLS != usesTLS })
}

// listLoopbackPorts returns the ports of the mission's localhost entries and of the user's registries on loopback.
func (r *router) listLoopbackPorts() []int {
	var ports []int
	for _, entry := range r.config.Allowed {
		if entry.IsLoopback() {
			ports = append(ports, entry.Port)
		}
	}
	for _, userRegistry := range r.service.settings.Registries {
		if userRegistry.Endpoint.IsLocalhost() {
			ports = append(ports, userRegistry.Endpoint.Port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
