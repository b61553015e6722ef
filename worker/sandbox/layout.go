package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// In ModeNamespaces a job finds its workspace at the path of the user's checkout, and its HOME at the path of the user's.
// Build caches and virtual environments hold absolute paths, so they then fit every workspace. These paths stand in
// where that is not possible.
const (
	defaultWorkspacePath = "/workspace"
	defaultHomePath      = "/home/muster"
	// tempPath is not /tmp itself, which may hold mount points that a command would delete with its own files.
	tempPath = "/tmp/job-tmp"
)

// reservedPaths are filled by the sandbox.
var reservedPaths = []string{"/dev", "/proc", tempPath}

// GetMountPaths returns a job's directories as its commands will see them in ModeNamespaces.
func (s *Sandbox) GetMountPaths(checkout string) Paths {
	<-s.ready
	return s.selectPaths(checkout)
}

func (s *Sandbox) selectPaths(checkout string) Paths {
	paths := Paths{Workspace: defaultWorkspacePath, Home: defaultHomePath, Temp: tempPath}
	home := filepath.Clean(os.Getenv("HOME"))
	resolvedHome, isValid := s.resolveMountPoint(home)
	if isValid && !isVisible(s.userPolicy.rules, resolvedHome) {
		paths.Home = home
	}
	resolvedCheckout, isValid := s.resolveMountPoint(checkout)
	// A mount point inside the workspace would hide the workspace's files, or end up in a change.
	isInCheckout := func(rule supervisor.Rule) bool { return supervisor.IsWithin(rule.Path, resolvedCheckout) }
	coversHome := supervisor.IsWithin(resolvedHome, resolvedCheckout) || supervisor.IsWithin(paths.Home, resolvedCheckout)
	if isValid && !coversHome && !slices.ContainsFunc(s.userPolicy.rules, isInCheckout) {
		paths.Workspace = resolvedCheckout
	}
	return paths
}

// resolveMountPoint reports whether one of a job's directories can be mounted at path.
func (s *Sandbox) resolveMountPoint(path string) (resolved string, isValid bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	resolved, err := resolveFuturePath(path)
	if err != nil {
		return "", false
	}
	isCovered := func(other string) bool { return supervisor.IsWithin(other, resolved) }
	isInside := func(other string) bool { return supervisor.IsWithin(resolved, other) }
	if slices.ContainsFunc(systemPaths, isCovered) || slices.ContainsFunc(reservedPaths, isCovered) || slices.ContainsFunc(reservedPaths, isInside) {
		return resolved, false
	}
	// No mount point can be created among the worker's own files.
	return resolved, pathExists(resolved) || !isVisible(slices.Concat(s.defaults.rules, s.userPolicy.rules), resolved)
}

// selectPolicy returns the worker's policy without the user's checkout.
func (s *Sandbox) selectPolicy(grant Grant) policy {
	p := policy{rules: slices.Clone(s.defaults.rules), symlinks: slices.Concat(s.defaults.symlinks, s.userPolicy.symlinks)}
	checkout, isValid := s.resolveMountPoint(grant.Checkout)
	// Toolchains in a home directory stay, also if that directory is a checkout.
	if isValid && s.mode != ModeWrap && !supervisor.IsWithin(os.Getenv("HOME"), checkout) {
		p.rules = slices.DeleteFunc(p.rules, func(rule supervisor.Rule) bool {
			if !supervisor.IsWithin(rule.Path, checkout) {
				return false
			}
			return !grant.SharesVirtualEnvironment || rule.Path == checkout || !isInstallation(rule.Path)
		})
		p.symlinks = slices.DeleteFunc(p.symlinks, func(link supervisor.Symlink) bool { return supervisor.IsWithin(link.Path, checkout) })
		if isVisible(p.rules, checkout) {
			p.addRules(hidden, checkout)
		}
	}
	p.rules = append(p.rules, s.userPolicy.rules...)
	return p
}

// linkRepositories shows the other repositories where nothing can be mounted.
func linkRepositories(grant Grant, p *policy) error {
	var err error
	directory := filepath.Join(grant.Home, RepositoriesPath)
	for name, path := range grant.Repositories {
		p.addRules(readable, path)
		err = errors.Join(err, os.MkdirAll(directory, 0o700), os.Symlink(path, filepath.Join(directory, name)))
	}
	return err
}

// planMounts lays out the root directory of a job in ModeNamespaces.
func (j *Job) planMounts(spec *supervisor.Spec) error {
	grant := j.grant
	j.Paths = grant.MountPaths
	if j.Paths == (Paths{}) {
		j.Paths = j.sandbox.selectPaths(grant.Checkout)
	}
	p := j.sandbox.selectPolicy(grant)
	p.addRules(readable, grant.Readable...)
	p.addRules(writable, grant.Writable...)
	j.rules = p.rules

	spec.RootDirectory = filepath.Join(grant.Scratch, "root")
	sharedTemp := filepath.Join(grant.Scratch, "tmp")
	if err := errors.Join(os.MkdirAll(spec.RootDirectory, 0o700), os.MkdirAll(sharedTemp, 0o700)); err != nil {
		return err
	}
	home := p.resolveTarget(j.Paths.Home)
	mounts := []supervisor.Mount{
		{Source: grant.Workspace, Target: j.Paths.Workspace, Access: writable},
		{Source: grant.Home, Target: home, Access: writable},
		{Source: grant.Temp, Target: tempPath, Access: writable},
	}
	if !isVisible(p.rules, "/tmp") {
		mounts = append(mounts, supervisor.Mount{Source: sharedTemp, Target: "/tmp", Access: writable})
	}
	if !isVisible(p.rules, "/var/tmp") {
		p.symlinks = append(p.symlinks, supervisor.Symlink{Path: "/var/tmp", Target: "/tmp"})
	}
	for name, path := range grant.Repositories {
		mounts = append(mounts, supervisor.Mount{Source: path, Target: filepath.Join(home, RepositoriesPath, name), Access: readable})
	}
	for _, mount := range grant.Overlays {
		mount.Target = filepath.Join(j.Paths.Workspace, mount.Target)
		mount.Access = writable
		mounts = append(mounts, mount)
	}
	for _, mount := range grant.Caches {
		mount.Target = p.resolveTarget(mount.Target)
		mounts = append(mounts, mount)
	}
	spec.Mounts = orderMounts(p.rules, mounts)
	spec.Symlinks = p.symlinks
	j.MountPoints = []string{spec.RootDirectory, sharedTemp}
	for i, mount := range spec.Mounts {
		if above := findEnclosingMount(spec.Mounts[:i], mount.Target); above.Source == grant.Home || above.Source == sharedTemp {
			j.MountPoints = append(j.MountPoints, above.Source+mount.Target[len(above.Target):])
		}
	}

	// The mounts decide what can be read. Landlock adds limits on signals, abstract sockets and mounting.
	spec.Rules = []supervisor.Rule{{Path: "/", Access: readable}, {Path: "/dev", Access: writable}}
	for _, mount := range spec.Mounts {
		if mount.Access == writable {
			spec.Rules = append(spec.Rules, supervisor.Rule{Path: mount.Target, Access: writable})
		}
	}
	return nil
}

// resolveTarget returns where to mount something for commands to find it at path, and records the symlinks on the way.
func (p *policy) resolveTarget(path string) string {
	target, err := resolveFuturePath(path)
	if err != nil || target == path {
		return path
	}
	existing := path
	for !pathExists(existing) {
		existing = filepath.Dir(existing)
	}
	p.addSymlinks(existing)
	return target
}

// orderMounts turns rules into mounts, adds the job's own, and puts each after those above it. It leaves out the rules
// that change nothing.
func orderMounts(rules []supervisor.Rule, jobMounts []supervisor.Mount) []supervisor.Mount {
	var candidates []supervisor.Mount
	for _, rule := range rules {
		candidates = append(candidates, supervisor.Mount{Source: rule.Path, Target: rule.Path, Access: rule.Access})
	}
	candidates = append(candidates, jobMounts...)
	slices.SortStableFunc(candidates, func(a, b supervisor.Mount) int {
		return cmp.Or(cmp.Compare(len(a.Target), len(b.Target)), cmp.Compare(a.Access, b.Access))
	})
	var mounts []supervisor.Mount
	for _, mount := range candidates {
		above := findEnclosingMount(mounts, mount.Target)
		// inherited is the access to the worker's own file at the target, without this mount.
		inherited := hidden
		if above.Source == above.Target {
			inherited = above.Access
		}
		switch {
		case mount.Source != mount.Target, mount.Access > inherited:
			mounts = append(mounts, mount)
		case mount.Access == hidden && inherited == readable:
			mounts = append(mounts, mount)
		case mount.Access == hidden && inherited == writable:
			mounts = append(mounts, pinAncestors(mount.Target, above.Target)...)
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// findEnclosingMount returns the zero Mount if none of the ordered mounts covers path.
func findEnclosingMount(mounts []supervisor.Mount, path string) supervisor.Mount {
	for _, mount := range slices.Backward(mounts) {
		if supervisor.IsWithin(path, mount.Target) {
			return mount
		}
	}
	return supervisor.Mount{}
}

// pinAncestors makes mount points of the directories between top and a hidden path. Otherwise a command could rename
// one of them, and the next job would find the hidden path uncovered.
func pinAncestors(path, top string) []supervisor.Mount {
	parent := filepath.Dir(path)
	if !supervisor.IsBelow(parent, top) || !pathExists(parent) {
		return nil
	}
	return append(pinAncestors(parent, top), supervisor.Mount{Source: parent, Target: parent, Access: writable})
}
