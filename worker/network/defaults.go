package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/probe"
)

const (
	probeTimeout = 90 * time.Second
	// probeRetryInterval is the time for which the result of a failed probe is reused.
	probeRetryInterval = time.Minute
)

// toolchainDefaults runs each probe once, and keeps its result on disk.
type toolchainDefaults struct {
	service *Service

	mutex   sync.Mutex
	results map[string]*probeResult // by program
}

type probeResult struct {
	// lock has one slot, and guards the other fields. A wait for it can be canceled.
	lock      chan struct{}
	endpoints []endpoint.Endpoint
	err       error
	time      time.Time
}

func newToolchainDefaults(service *Service) *toolchainDefaults {
	return &toolchainDefaults{service: service, results: map[string]*probeResult{}}
}

// findProgram returns the first toolchain of ecosystems that downloads from target, or "" and the probes' failures.
func (d *toolchainDefaults) findProgram(ctx context.Context, ecosystems []ecosystem.Name, target endpoint.Endpoint) (string, error) {
	var failures []error
	for _, toolchain := range probe.SelectProbes(ecosystems, d.service.getenv("PATH")) {
		endpoints, err := d.getEndpoints(ctx, toolchain)
		if slices.Contains(endpoints, target) {
			return toolchain.Program, nil
		}
		failures = append(failures, err)
	}
	err := errors.Join(failures...)
	if err != nil {
		return "", fmt.Errorf("learn the default hosts of %w", err)
	}
	return "", nil
}

// getEndpoints returns the endpoints of toolchain. After a failure, they are those that it tried to reach.
func (d *toolchainDefaults) getEndpoints(ctx context.Context, toolchain probe.Probe) ([]endpoint.Endpoint, error) {
	result := d.getResult(toolchain.Program)
	select {
	case result.lock <- struct{}{}:
		defer func() { <-result.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	isCurrent := !result.time.IsZero() && (result.err == nil || time.Since(result.time) < probeRetryInterval)
	if isCurrent {
		return result.endpoints, result.err
	}
	endpoints, err := d.loadOrProbe(ctx, toolchain)
	if ctx.Err() == nil { // otherwise the job has ended, which says nothing about the toolchain
		result.endpoints = endpoints
		result.err = err
		result.time = time.Now()
	}
	return endpoints, err
}

func (d *toolchainDefaults) getResult(program string) *probeResult {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.results[program] == nil {
		d.results[program] = &probeResult{lock: make(chan struct{}, 1)}
	}
	return d.results[program]
}

func (d *toolchainDefaults) loadOrProbe(ctx context.Context, toolchain probe.Probe) ([]endpoint.Endpoint, error) {
	path := getStatePath(d.service.options.StateDirectory, "toolchains", d.computeFingerprint(toolchain))
	var endpoints []endpoint.Endpoint
	content, _ := os.ReadFile(path)
	err := json.Unmarshal(content, &endpoints)
	if err == nil {
		return endpoints, nil
	}
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", toolchain.Program, err)
	}
	endpoints, err = d.runProbe(ctx, toolchain)
	if err != nil {
		return endpoints, err
	}
	content, _ = json.Marshal(endpoints)
	_ = os.WriteFile(path, content, 0o600) // a missing or incomplete file only causes another probe
	return endpoints, nil
}

// computeFingerprint returns a text that changes with the toolchain's executable and with the user's registries.
func (d *toolchainDefaults) computeFingerprint(toolchain probe.Probe) string {
	parts := []string{toolchain.Executable}
	info, err := os.Stat(toolchain.Executable)
	if err == nil {
		parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
	for _, userRegistry := range d.service.settings.Registries {
		parts = append(parts, userRegistry.URL.String())
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

// runProbe runs toolchain in a temporary directory, behind a proxy that records its connections. It keeps the user's
// HOME, which version managers need. No file of any project is involved.
func (d *toolchainDefaults) runProbe(ctx context.Context, toolchain probe.Probe) ([]endpoint.Endpoint, error) {
	directory, err := os.MkdirTemp(filepath.Join(d.service.options.StateDirectory, "network"), "probe-")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", toolchain.Program, err)
	}
	defer os.RemoveAll(directory)
	var recorder connectionRecorder
	probeRouter := newRouter(d.service, JobConfig{
		HomeDirectory: directory, VisibleHome: directory, CargoHome: filepath.Join(directory, probe.CargoHomeName),
		Listen: func(int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }, SharesLoopback: true,
	})
	probeRouter.sources = []source{{endpoint.Local, probeRouter.lookupUserSettings}, {endpoint.Private, recorder.lookup}}
	session, err := d.service.openSession(probeRouter)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", toolchain.Program, err)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	printed, err := toolchain.Run(ctx, directory, append(d.listWorkerEnvironment(), session.Environment()...))
	session.server.Close()
	return append(printed, recorder.endpoints...), err
}

func (d *toolchainDefaults) listWorkerEnvironment() []string {
	var environment []string
	for _, name := range append([]string{"HOME", "PATH"}, d.service.variableNames...) {
		value, isSet := d.service.options.LookupEnv(name)
		if isSet && !strings.EqualFold(name, "ALL_PROXY") {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// connectionRecorder is a source that allows and records every endpoint.
type connectionRecorder struct {
	mutex     sync.Mutex
	endpoints []endpoint.Endpoint
}

func (c *connectionRecorder) lookup(_ context.Context, target endpoint.Endpoint) (grant, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !slices.Contains(c.endpoints, target) {
		c.endpoints = append(c.endpoints, target)
	}
	return grant{scope: endpoint.Private}, nil
}
