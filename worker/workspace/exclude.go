package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/worktree"
)

// maxRules bounds the ignore rules for one directory, since git tries each on every path.
const maxRules = 100

// ExcludeNewFiles makes git ignore the untracked files that are in the checkout now, until restore is called. It lists
// them individually where it can, so that a task can still add files to the same directories.
func (w *Workspace) ExcludeNewFiles(ctx context.Context) (restore func() error, err error) {
	file := filepath.Join(w.root, excludesFile)
	before, _ := os.ReadFile(file) // there may be none
	roots, err := w.ListUnignored(ctx)
	rules := slices.Clone(before)
	for _, root := range roots {
		var files []string
		err = errors.Join(err, walkFiles(w.Dir, root, func(name string, entry fs.DirEntry) error {
			switch {
			case len(files) > maxRules:
				return fs.SkipAll
			case path.Base(name) == ".git":
				files = append(files, path.Dir(name))
			case !entry.IsDir():
				files = append(files, name)
			}
			return nil
		}))
		if len(files) > maxRules || isDependencyDirectory(root) {
			files = []string{root}
		}
		for _, name := range files {
			rules = append(rules, worktree.FormatIgnoreRule(name)...)
		}
	}
	restore = func() error { return os.WriteFile(file, before, 0o600) }
	return restore, errors.Join(err, os.WriteFile(file, rules, 0o600))
}

// walkFiles visits root, a path relative to directory, and all under it. It follows no symlink.
func walkFiles(directory, root string, visit func(name string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(filepath.Join(directory, root), func(fullPath string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // a background process may have removed it
			return nil
		case err != nil:
			return err
		}
		return visit(fullPath[len(directory)+1:], entry)
	})
}

func isDependencyDirectory(directory string) bool {
	return slices.Contains([]string{"node_modules", ".venv", "venv", "site-packages", "vendor", "deps", "Pods"}, path.Base(directory))
}

// isInstalledPackages is also true for the files with which Yarn resolves packages.
func isInstalledPackages(name string) bool {
	isYarnFile := strings.HasPrefix(name, ".pnp.") || name == ".yarn" || strings.HasPrefix(name, ".yarn/")
	return isYarnFile || isDependencyDirectory(name) || isInDependencyDirectory(name)
}

func isInDependencyDirectory(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isDependencyDirectory)
}
