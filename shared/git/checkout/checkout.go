// Package checkout operates on the user's repository, with the user's git configuration.
package checkout

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/git"
)

// Checkout is the user's repository. Except in AdvanceBranch and RecoverMerge, Muster only adds objects to it and
// updates its own refs.
type Checkout struct {
	runner git.Runner
	// Root is the top-level directory of the working tree.
	Root string
	// ID identifies the repository. Clones of one origin have the same ID.
	ID string

	commonDir string
	// dependencyCache maps commit IDs to *Dependencies.
	dependencyCache sync.Map
}

// Find opens the repository that contains dir.
func Find(ctx context.Context, dir string) (*Checkout, error) {
	c := &Checkout{runner: git.Runner{
		Dir: dir, Env: append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C"),
		Options: []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, Detached: true,
	}}
	var origin, paths string
	var pathsErr error
	var group errgroup.Group
	group.Go(func() error {
		_, err := c.runner.GetVersion(ctx)
		return err
	})
	group.Go(func() error {
		origin, _ = c.runner.ReadOutput(ctx, "config", "--get", "remote.origin.url") // the repository may have no origin
		return nil
	})
	paths, pathsErr = c.runner.ReadOutput(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel")
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if exit, ok := errors.AsType[*git.ExitError](pathsErr); ok && strings.Contains(exit.Stderr, "not a git repository") {
		return nil, errors.New("this directory is not in a git repository: change to your project, or run git init and commit")
	}
	if exit, ok := errors.AsType[*git.ExitError](pathsErr); ok && strings.Contains(exit.Stderr, "must be run in a work tree") {
		return nil, errors.New("this directory is a bare repository or a .git directory: change to a checkout of your project")
	}
	if pathsErr != nil {
		return nil, pathsErr
	}
	gitDir, root, _ := strings.Cut(paths, "\n")
	c.Root = root
	c.ID = computeRepoID(origin, gitDir)
	c.commonDir = gitDir
	return c, nil
}

// GetAuthor returns the identity that git would use for the user's commits.
func (c *Checkout) GetAuthor(ctx context.Context) (name, email string, err error) {
	ident, err := c.runner.ReadOutput(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
	if git.GetExitCode(err) > 0 {
		return "", "", errors.New("git does not know who you are: set user.name and user.email with git config")
	}
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email, err
}

// CreateRepository initializes a repository in dir with the given identity, and commits the files in dir.
func CreateRepository(ctx context.Context, dir, name, email, message string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"}, {"config", "user.name", name}, {"config", "user.email", email},
		{"add", "--all"}, {"commit", "--quiet", "--message", message},
	} {
		if _, err := git.NewIsolatedRunner(dir).ReadOutput(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// getRootRunner returns a runner for the top-level directory, since c.runner may be in a subdirectory.
func (c *Checkout) getRootRunner() git.Runner {
	r := c.runner
	r.Dir = c.Root
	return r
}
