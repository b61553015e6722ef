package worker

import (
	"errors"
	"net"
	"path/filepath"
	"slices"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/agent"
	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/sandbox"
	"github.com/muster/muster/worker/workspace"
)

// usesMounts reports whether jobs have a mount namespace, which gives them overlays and the same paths as the user's
// shell.
func (w *worker) usesMounts() bool { return w.Sandbox.Mode() == sandbox.ModeNamespaces }

// openSandbox opens the job's sandbox and network session, and builds its environment variables.
func (env *jobEnvironment) openSandbox() error {
	grant, err := env.buildSandboxGrant()
	if err != nil {
		return err
	}
	env.sandbox, err = env.worker.Sandbox.Open(grant)
	if err != nil {
		return err
	}
	env.workspace.KeepDirectories(env.sandbox.MountPoints)
	if err := env.openNetwork(); err != nil {
		return err
	}
	return env.setVariables()
}

func (env *jobEnvironment) buildSandboxGrant() (grant sandbox.Grant, err error) {
	j := env.job
	jobWorkspace := env.workspace
	grant = sandbox.Grant{
		Workspace: jobWorkspace.Dir, Home: jobWorkspace.Home, Temp: jobWorkspace.Temp, Scratch: jobWorkspace.Scratch, Readable: []string{jobWorkspace.Objects},
		Checkout: j.Checkout, MountPaths: env.mountPaths, SharesVirtualEnvironment: j.Hooks.Setup == "", Overlays: jobWorkspace.Overlays,
		OpenNetwork: slices.ContainsFunc(env.allowedHosts, allowlist.Entry.IsOpen), ProcessRecord: jobWorkspace.ProcessRecord(), Repositories: map[string]string{},
	}
	for i, dependency := range env.dependencyWorkspaces {
		grant.Repositories[filepath.Base(j.RepoDependencies[i].Name)] = dependency.Dir
		grant.Readable = append(grant.Readable, dependency.Objects)
	}
	directories := cache.Directories{
		Shared: jobWorkspace.Cache, Scratch: jobWorkspace.Scratch, Home: jobWorkspace.Home, VisibleHome: jobWorkspace.Home, Snapshot: env.snapshot.GetCachesDirectory(),
		General: jobWorkspace.GeneralCache, SetupShared: env.worker.workspaces.GetGateCache(j.Repo),
	}
	if env.worker.usesMounts() {
		directories.VisibleHome = env.mountPaths.Home
		directories.VisibleWorkspace = env.mountPaths.Workspace
		env.caches, err = cache.NewLayered(directories, env.project)
		grant.Caches = env.caches.Mounts
		return grant, err
	}
	env.caches, err = cache.NewDirect(directories, env.project)
	if err != nil {
		return grant, err
	}
	grant.Writable = []string{jobWorkspace.Cache, jobWorkspace.GeneralCache}
	grant.Readable = append(grant.Readable, env.caches.Readable...)
	grant.Temp, err = jobWorkspace.CreateShortTemp()
	return grant, err
}

func (env *jobEnvironment) openNetwork() error {
	j := env.job
	baseFiles, err := env.store.OpenFS(j.Base)
	if err != nil {
		return err
	}
	mode := env.worker.Sandbox.Mode()
	config := network.JobConfig{
		Repo: j.Repo, Base: j.Base, BaseFiles: baseFiles, Allowed: env.allowedHosts, Ecosystems: env.listEcosystems,
		Unrestricted:  mode == sandbox.ModeOff,
		Discover:      env.checkout.Kind == workspace.SetupKind && env.checkout.StartCommit == j.Base,
		HomeDirectory: env.workspace.Home, VisibleHome: env.sandbox.Paths.Home, CargoHome: env.caches.CargoHome,
		SharesLoopback: env.sandbox.SharesLoopback(),
	}
	// The user's wrapper may have a network of its own, from which the proxy cannot be reached.
	if mode != sandbox.ModeWrap {
		config.Listen = env.sandbox.Listen
	}
	env.network, err = env.worker.Network.Open(env.worker.lifetimeCtx, config)
	if err != nil {
		return err
	}
	env.sandbox.AllowLoopbackPorts(env.network.LoopbackPorts())
	return nil
}

// closeSandbox terminates the job's processes and closes its connections. Further calls do nothing.
func (env *jobEnvironment) closeSandbox() error {
	var err error
	if env.sandbox != nil {
		err = env.sandbox.Close()
	}
	if env.network != nil {
		err = errors.Join(err, env.network.Close())
	}
	return err
}

// getTempDirectory returns the worker's path of the directory that the job's commands know as $TMPDIR.
func (env *jobEnvironment) getTempDirectory() string {
	if env.worker.usesMounts() {
		return env.workspace.Temp
	}
	return env.sandbox.Paths.Temp
}

func (env *jobEnvironment) describeSandbox() agent.Sandbox {
	jobWorkspace := env.workspace
	paths := env.sandbox.Paths
	description := agent.Sandbox{
		VisiblePaths: map[string]string{jobWorkspace.Dir: paths.Workspace, jobWorkspace.Home: paths.Home, jobWorkspace.Temp: paths.Temp},
		Listen:       func() (net.Listener, error) { return env.sandbox.Listen(0) },
	}
	if !env.worker.usesMounts() {
		return description
	}
	for i, dependency := range env.dependencyWorkspaces {
		description.VisiblePaths[dependency.Dir] = filepath.Join(paths.Home, sandbox.RepositoriesPath, filepath.Base(env.job.RepoDependencies[i].Name))
	}
	if env.snapshot != nil {
		description.InstalledFiles = env.snapshot.GetFilesDirectory()
	}
	return description
}
