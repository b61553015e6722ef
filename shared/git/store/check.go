package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/shared/git"
)

// Check reads every object of the store in dir, and returns an error if one is corrupt or missing.
func Check(ctx context.Context, dir string) error {
	// Base commits are stored without their parents, so git fsck needs them in a shallow file.
	shallow, err := os.CreateTemp("", "muster-shallow-")
	if err != nil {
		return err
	}
	defer os.Remove(shallow.Name())
	bases, _ := os.ReadDir(filepath.Join(dir, "refs", "bases")) // the directory does not exist before the first base
	for _, base := range bases {
		fmt.Fprintln(shallow, base.Name())
	}
	if err := shallow.Close(); err != nil {
		return err
	}
	out, err := git.NewIsolatedRunner(dir, "GIT_DIR="+dir, "GIT_SHALLOW_FILE="+shallow.Name()).ReadOutput(ctx, "fsck", "--no-dangling", "--no-progress")
	if exit, ok := errors.AsType[*git.ExitError](err); ok {
		return errors.New(out + exit.Stderr)
	}
	s := &Store{dir: dir}
	return cmp.Or(err, s.LFSDirectory().VerifyAll(), s.verifyLayers())
}

// CheckPaths returns a [git.InvalidChangeError] if tree has a path that git refuses to check out.
func (s *Store) CheckPaths(ctx context.Context, tree string) error {
	dir, err := os.MkdirTemp(s.dir, "check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	_, err = s.NewWorktreeRunner(dir, filepath.Join(dir, "index")).ReadOutput(ctx, "-c", "core.protectHFS=true", "read-tree", tree)
	if exit, ok := errors.AsType[*git.ExitError](err); ok && strings.Contains(exit.Stderr, "invalid path") {
		return &git.InvalidChangeError{Err: errors.New(exit.Stderr)}
	}
	return err
}
