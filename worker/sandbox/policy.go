package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

const (
	hidden   = supervisor.Hidden
	readable = supervisor.Readable
	writable = supervisor.Writable
)

// policy specifies which of the worker's paths commands may use. A path without a rule at or above it is hidden.
type policy struct {
	rules []supervisor.Rule
	// symlinks lead from the paths as they were named to the paths of the rules. A new root directory needs them too.
	symlinks []supervisor.Symlink
}

// addRules adds a rule for each of the paths that is absolute and exists.
func (p *policy) addRules(access supervisor.Access, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		if rule := (supervisor.Rule{Path: target, Access: access}); !slices.Contains(p.rules, rule) {
			p.rules = append(p.rules, rule)
		}
		if access != hidden && target != path {
			p.addSymlinks(filepath.Clean(path))
		}
	}
}

// addSymlinks records the symlinks on the way to path, which must resolve.
func (p *policy) addSymlinks(path string) {
	parent := filepath.Dir(path)
	if parent == path {
		return
	}
	p.addSymlinks(parent)
	target, err := os.Readlink(path)
	if err != nil {
		return
	}
	directory, _ := filepath.EvalSymlinks(parent) // it was just traversed
	link := supervisor.Symlink{Path: filepath.Join(directory, filepath.Base(path)), Target: target}
	if slices.Contains(p.symlinks, link) {
		return
	}
	p.symlinks = append(p.symlinks, link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(directory, target)
	}
	p.addSymlinks(target)
}

// findAccess returns the access of the deepest rule that covers path. Of two rules for one path, the wider one counts.
func findAccess(rules []supervisor.Rule, path string) (access supervisor.Access, found bool) {
	depth := -1
	for _, rule := range rules {
		if supervisor.IsWithin(path, rule.Path) && (len(rule.Path) > depth || len(rule.Path) == depth && rule.Access > access) {
			access = rule.Access
			depth = len(rule.Path)
		}
	}
	return access, depth >= 0
}

func isVisible(rules []supervisor.Rule, path string) bool {
	access, _ := findAccess(rules, path)
	return access >= readable
}

// isPrivate reports whether a hidden rule is the deepest one that covers path.
func isPrivate(rules []supervisor.Rule, path string) bool {
	access, found := findAccess(rules, path)
	return found && access == hidden
}

// newChosenPolicy returns the rules that the options name.
func newChosenPolicy(options Options) (policy, error) {
	var p policy
	for _, path := range append([]string{options.StateDirectory}, options.PrivatePaths...) {
		if path == "" {
			continue
		}
		target, err := resolveFuturePath(path)
		if err != nil {
			return p, fmt.Errorf("hide %q from commands: %w", path, err)
		}
		p.rules = append(p.rules, supervisor.Rule{Path: target, Access: hidden})
	}
	err := errors.Join(
		p.addChosen("--sandbox-path", writable, options.WritablePaths),
		p.addChosen("--sandbox-read", readable, options.ReadablePaths),
	)
	return p, err
}

func (p *policy) addChosen(flag string, access supervisor.Access, paths []string) error {
	for _, path := range paths {
		target, err := resolvePath(path)
		switch {
		case err != nil:
			return fmt.Errorf("%s %q: %w", flag, path, err)
		case isPrivate(p.rules, target):
			return fmt.Errorf("%s %q: it is private to Muster", flag, path)
		case target == "/":
			return fmt.Errorf("%s %q: name the directories that commands need, or pass --sandbox off", flag, path)
		}
		absolute, _ := filepath.Abs(path) // resolvePath has done the same
		p.addRules(access, absolute)
	}
	return nil
}

func resolvePath(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// resolveFuturePath is resolvePath for a path that need not exist yet.
func resolveFuturePath(path string) (string, error) {
	target, err := resolvePath(path)
	parent := filepath.Dir(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return target, err
	}
	target, err = resolveFuturePath(parent)
	return filepath.Join(target, filepath.Base(path)), err
}

func joinEach(directory string, names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(directory, name)
	}
	return paths
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path)
}
