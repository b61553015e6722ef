package network

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/registry"
)

// discoveredOrigin is the [Host.Source] of a host that was recorded with [JobConfig.Discover].
const discoveredOrigin = "setup"

// grant is a source's permission to reach an endpoint. The zero value permits nothing.
type grant struct {
	// scope is the highest scope that the endpoint's addresses may have.
	scope endpoint.Scope
	// origin is recorded as the [Host.Source] of the endpoint, unless it is empty.
	origin string
}

// source is one reason for which a job may reach endpoints.
type source struct {
	// maxScope is the highest scope that lookup grants.
	maxScope endpoint.Scope
	lookup   func(ctx context.Context, target endpoint.Endpoint) (grant, error)
}

// listJobSources returns the sources of a job, the cheapest first.
func (r *router) listJobSources() []source {
	return []source{
		{endpoint.Local, r.lookupMission},
		{endpoint.Local, r.lookupUserSettings},
		{endpoint.Private, r.lookupProject},
		{endpoint.Public, r.lookupDiscovered},
		{endpoint.Private, r.lookupToolchains},
	}
}

func (r *router) lookupMission(_ context.Context, target endpoint.Endpoint) (grant, error) {
	if r.config.Unrestricted {
		return grant{scope: endpoint.Local}, nil
	}
	scope := endpoint.NoScope
	for _, entry := range r.config.Allowed {
		if entry.Covers(allowlist.Entry(target)) {
			scope = max(scope, getEntryScope(entry))
		}
	}
	return grant{scope: scope}, nil
}

// getEntryScope gives no DNS name the local scope, since whoever owns the name chooses its addresses.
func getEntryScope(entry allowlist.Entry) endpoint.Scope {
	switch {
	case entry.IsWildcard():
		return endpoint.Public
	case allowlist.IsHostName(entry.Host) && !entry.IsLoopback():
		return endpoint.Private
	}
	return endpoint.Local
}

func (r *router) lookupUserSettings(_ context.Context, target endpoint.Endpoint) (grant, error) {
	for _, userRegistry := range r.service.settings.Registries {
		if userRegistry.Endpoint == target {
			return grant{scope: endpoint.Local, origin: userRegistry.Source}, nil
		}
	}
	return grant{}, nil
}

func (r *router) lookupProject(ctx context.Context, target endpoint.Endpoint) (grant, error) {
	registries, err := r.findProjectRegistries(ctx, target)
	if len(registries) == 0 {
		return grant{}, err
	}
	for _, projectRegistry := range registries {
		if r.service.settings.HasUnboundCredential(projectRegistry) {
			r.denials.addDenial("credential "+projectRegistry.Name, describeUnboundCredential(projectRegistry))
		}
	}
	return grant{scope: endpoint.Private, origin: "the project's " + registries[0].Source}, nil
}

// findProjectRegistries returns the registries at target that the base commit names.
func (r *router) findProjectRegistries(ctx context.Context, target endpoint.Endpoint) ([]registry.Registry, error) {
	if r.config.BaseFiles == nil {
		return nil, nil
	}
	r.projectMutex.Lock()
	defer r.projectMutex.Unlock()
	key := projectKey{repo: r.config.Repo, base: r.config.Base}
	registries, isCached := r.service.projects.Get(key)
	if !isCached {
		var err error
		registries, err = registry.ScanProject(ctx, r.config.BaseFiles)
		if err != nil {
			return nil, fmt.Errorf("read the base commit: %w", err)
		}
		r.service.projects.Add(key, registries)
	}
	return slices.DeleteFunc(slices.Clone(registries), func(candidate registry.Registry) bool { return candidate.Endpoint != target }), nil
}

func (r *router) lookupDiscovered(_ context.Context, target endpoint.Endpoint) (grant, error) {
	if r.config.Discover {
		return grant{scope: endpoint.Public, origin: discoveredOrigin}, nil
	}
	records, err := readRecords(r.service.options.StateDirectory, r.config.Repo)
	if !slices.Contains(records, hostRecord{Endpoint: target, Source: discoveredOrigin}) {
		return grant{}, err
	}
	return grant{scope: endpoint.Public}, nil
}

func (r *router) lookupToolchains(ctx context.Context, target endpoint.Endpoint) (grant, error) {
	program, err := r.service.defaults.findProgram(ctx, r.listEcosystems(), target)
	if program == "" {
		return grant{}, err
	}
	return grant{scope: endpoint.Private, origin: "the default of " + program}, nil
}

func (r *router) listEcosystems() []ecosystem.Name {
	if r.config.Ecosystems == nil {
		return nil
	}
	r.projectMutex.Lock()
	defer r.projectMutex.Unlock()
	return r.config.Ecosystems()
}

// recordGrant returns an error only for a discovered host, which later jobs could not reach without the record.
func (r *router) recordGrant(target endpoint.Endpoint, granted grant) error {
	if granted.origin == "" || r.config.Repo == "" {
		return nil
	}
	err := appendRecord(r.service.options.StateDirectory, r.config.Repo, hostRecord{Endpoint: target, Source: granted.origin})
	if err != nil && granted.origin == discoveredOrigin {
		return fmt.Errorf("record the host: %w", err)
	}
	return nil
}
