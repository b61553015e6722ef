package worktree

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// InvalidateStatus discards the cached status. It must be called before commands run in the directory after
// CollectEdits.
func (w *Worktree) InvalidateStatus() {
	w.statusCurrent = false
	w.onlyFileEdits = false
	for _, submodule := range w.submodules {
		submodule.InvalidateStatus()
	}
}

func hasTrailingSlash(listed string) bool { return strings.HasSuffix(listed, "/") }

// listChangedPaths lists the tracked files that may have changed, and the untracked files that are not ignored.
func (w *Worktree) listChangedPaths(ctx context.Context) (modified, untracked []string, err error) {
	modified, untracked, err = w.refreshStatus(ctx)
	isReplacedByDirectory := func(p string) bool {
		info, err := os.Lstat(filepath.Join(w.dir, p))
		return err == nil && info.IsDir()
	}
	if err == nil && !w.onlyFileEdits && (slices.ContainsFunc(untracked, hasTrailingSlash) || slices.ContainsFunc(modified, isReplacedByDirectory)) {
		untracked, err = w.listOtherFiles(ctx)
	}
	return modified, untracked, err
}

func (w *Worktree) listOtherFiles(ctx context.Context, options ...string) ([]string, error) {
	// For an unreadable directory, git only prints a warning and omits the files.
	strict := w.runner
	strict.Strict = true
	return strict.ReadList(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, options...)...)
}

// refreshStatus updates the cached status. Unlike listChangedPaths, it lists untracked directories, including empty
// ones, without their contents.
func (w *Worktree) refreshStatus(ctx context.Context) (modified, unignored []string, err error) {
	var group errgroup.Group
	group.Go(func() error {
		// Git is needed only to apply the ignore rules to untracked files.
		untracked, err := w.listOwnUntracked(1)
		if err != nil || len(untracked) > 0 {
			unignored, err = w.listOtherFiles(ctx, "--directory")
		}
		return err
	})
	modified, stale, err := w.scanTrackedFiles()
	w.edited = slices.Concat(stale, modified) // Reset needs these even if git cannot list the untracked files
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, nil, err
	}
	needsGitReset := func(p string) bool {
		info, err := os.Lstat(filepath.Join(w.dir, p))
		old := w.entries.findEntry(p)
		return err != nil || !info.Mode().IsRegular() || old != nil && !old.mode().IsFile() || path.Base(p) == ".gitignore"
	}
	w.statusCurrent = true
	w.added = unignored
	w.onlyFileEdits = !slices.ContainsFunc(modified, needsGitReset) && !slices.ContainsFunc(unignored, needsGitReset)
	return modified, unignored, nil
}
