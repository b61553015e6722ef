package checkout

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

func (c *Checkout) collectSubmodules(ctx context.Context, dependencies *Dependencies, prefix, commit string, submodules []git.Delta) error {
	if len(submodules) == 0 {
		return nil
	}
	names := map[string]string{}
	settings, _ := c.runner.ReadList(ctx, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`) // .gitmodules may be missing
	for _, setting := range settings {
		key, directory, _ := strings.Cut(setting, "\n")
		names[directory] = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
	}
	for _, s := range submodules {
		dependency := SubmoduleDependency{path.Join(prefix, s.Path), s.New.ID, c.findSubmoduleClone(ctx, s.Path, names[s.Path], s.New.ID)}
		dependencies.Submodules = append(dependencies.Submodules, dependency)
		if dependency.Source != nil {
			if err := dependency.Source.collectDependencies(ctx, dependencies, dependency.Path, dependency.Commit); err != nil {
				return fmt.Errorf("read the submodule %s: %w", dependency.Path, err)
			}
		}
	}
	return ctx.Err()
}

// findSubmoduleClone returns a clone of the submodule that contains commit, or nil. In a linked worktree or a sparse
// checkout, the submodule may exist only in the main repository's modules directory.
func (c *Checkout) findSubmoduleClone(ctx context.Context, directory, name, commit string) *Checkout {
	gitDirs := []string{filepath.Join(c.Root, directory, ".git")}
	if filepath.IsLocal(name) {
		gitDirs = append(gitDirs, filepath.Join(c.commonDir, "modules", name))
	}
	for _, gitDir := range gitDirs {
		if _, err := os.Stat(gitDir); err != nil || !filepath.IsLocal(directory) {
			continue
		}
		submodule := &Checkout{runner: c.runner, Root: filepath.Join(c.Root, directory)}
		// Git requires an existing working tree, although no command here reads it.
		submodule.runner.Env = append(slices.Clip(c.runner.Env), "GIT_DIR="+gitDir, "GIT_WORK_TREE=.")
		if found, _ := submodule.ResolveCommit(ctx, commit); found != "" {
			submodule.commonDir, _ = submodule.runner.ReadOutput(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
			return submodule
		}
	}
	return nil
}
