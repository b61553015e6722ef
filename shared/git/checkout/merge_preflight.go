package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// DetectOperationInProgress returns the name of the user's unfinished operation, such as "rebase", or "" if there is
// none.
func (c *Checkout) DetectOperationInProgress(ctx context.Context) (string, error) {
	gitDir, err := c.runner.ReadOutput(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase or git am"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, marker[0])); err == nil {
			return marker[1], nil
		}
	}
	return "", nil
}

// ListOverwrittenFiles lists the uncommitted files that switching from HEAD, which is at from, to the tree to would
// overwrite. Unlike git, it includes ignored files.
func (c *Checkout) ListOverwrittenFiles(ctx context.Context, from, to string) ([]string, error) {
	deltas, err := c.ListDeltas(ctx, from, to)
	if err != nil {
		return nil, err
	}
	status, err := c.runner.ReadList(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	tracked := map[string]bool{}
	for _, d := range deltas {
		changed[d.Path] = true
		tracked[d.Path] = d.Old.Mode != 0
	}
	var files []string
	for _, line := range status {
		if file := line[len("XY "):]; changed[file] {
			files = append(files, file)
		}
	}
	for _, d := range deltas {
		if d.Old.Mode == 0 {
			obstructing, err := c.listObstructingFiles(d.Path)
			if err != nil {
				return nil, err
			}
			files = append(files, slices.DeleteFunc(obstructing, func(file string) bool { return tracked[file] })...)
		}
	}
	slices.Sort(files)
	if len(files) > 0 {
		return slices.Compact(files), nil
	}
	return nil, c.dryRunSwitch(ctx, from, to)
}

// dryRunSwitch lets git detect other conflicts, such as an edited assume-unchanged file. It uses a copy of the index,
// so it leaves no index.lock if it is killed.
func (c *Checkout) dryRunSwitch(ctx context.Context, from, to string) error {
	paths, err := c.getMergePaths(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "muster-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r, err := withIndexCopy(c.getRootRunner(), paths.index, filepath.Join(dir, "index"))
	if err != nil {
		return err
	}
	if err := refreshIndex(ctx, r); err != nil {
		return err
	}
	_, err = r.ReadOutput(ctx, slices.Concat(switchTreeArgs, []string{"--dry-run", from, to})...)
	return err
}

// withIndexCopy copies the index, which need not exist, and returns a runner that uses the copy.
func withIndexCopy(r git.Runner, index, indexCopy string) (git.Runner, error) {
	r.Env = append(slices.Clip(r.Env), "GIT_INDEX_FILE="+indexCopy)
	if err := git.CopyFile(index, indexCopy); !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	return r, nil
}

// refreshIndex updates the cached stat data, without which git treats a file with a new mtime as modified.
func refreshIndex(ctx context.Context, r git.Runner) error {
	_, err := r.ReadOutput(ctx, "update-index", "-q", "--refresh")
	if git.GetExitCode(err) == 1 {
		return nil
	}
	return err
}

// listObstructingFiles lists the files that must be removed to create file: a non-directory at one of its ancestors or
// at its path, or the contents of a directory at its path.
func (c *Checkout) listObstructingFiles(file string) (files []string, err error) {
	prefix := ""
	for name := range strings.SplitSeq(file, "/") {
		prefix = path.Join(prefix, name)
		switch info, err := os.Lstat(filepath.Join(c.Root, prefix)); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, err
		case !info.IsDir():
			return []string{prefix}, nil
		}
	}
	err = fs.WalkDir(os.DirFS(c.Root), file, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	return files, err
}
