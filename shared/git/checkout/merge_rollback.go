package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// sectorSize divides the size of a file that is truncated because its writer was killed or the disk was full.
const sectorSize = 512

// RecoverMerge rolls back an interrupted [Checkout.AdvanceBranch], and reports whether there was one. It first waits
// for one that is still running.
func (c *Checkout) RecoverMerge(ctx context.Context) (rolledBack bool, err error) {
	// The entries that the user's merge or rebase has staged may equal those that AdvanceBranch writes.
	operation, err := c.DetectOperationInProgress(ctx)
	if err != nil || operation != "" {
		return false, err
	}
	paths, err := c.getMergePaths(ctx)
	if err != nil {
		return false, err
	}
	journal, err := lockMergeJournal(ctx, paths, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer journal.file.Close()
	record, complete, err := journal.readRecord()
	if err != nil {
		return false, err
	}
	// If the target commit was pruned, the journal is weeks old, and the files cannot be compared with it.
	target, err := c.ResolveCommit(ctx, record.To)
	if err != nil {
		return false, err
	}
	if !complete || target == "" {
		return false, journal.remove()
	}
	head, err := c.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	return head != target, c.rollBackMerge(context.WithoutCancel(ctx), journal, record)
}

// rollBackMerge is idempotent: the journal remains until it succeeds.
func (c *Checkout) rollBackMerge(ctx context.Context, journal *mergeJournal, record mergeRecord) error {
	if err := c.restoreCheckout(ctx, journal, record); err != nil {
		return fmt.Errorf("the merge could not be rolled back; correct the cause and run muster merge again: %w", errors.Join(err, journal.unlockIndex()))
	}
	return journal.remove()
}

func (c *Checkout) restoreCheckout(ctx context.Context, journal *mergeJournal, record mergeRecord) error {
	// Git writes the new commit into a ref's lock, which identifies the lock of a killed git update-ref.
	branchLock := filepath.Join(c.commonDir, "refs", "heads", record.Branch+".lock")
	if hasContent(branchLock, record.To) {
		if err := removeFiles(journal.paths.headLock, branchLock); err != nil {
			return err
		}
	}
	if err := journal.removeStagedIndex(); err != nil {
		return err
	}
	if err := journal.lockIndex(); err != nil {
		return err
	}
	deltas, err := c.listUncommittedDeltas(ctx, record)
	if err != nil {
		return err
	}
	// Removal comes first, because on a full disk it frees the space that the old files need.
	if err := c.removeMergeOutput(ctx, deltas); err != nil {
		return err
	}
	r, err := withIndexCopy(journal.attach(c.getRootRunner()), journal.paths.index, journal.paths.stagedIndex)
	if err != nil {
		return err
	}
	if err := resetMergedEntries(ctx, r, record.To, deltas); err != nil {
		return err
	}
	if err := checkOutMissingFiles(ctx, r, deltas); err != nil {
		return err
	}
	return os.Rename(journal.paths.stagedIndex, journal.paths.index)
}

// listUncommittedDeltas returns the merge's deltas whose old entry is still that of HEAD.
func (c *Checkout) listUncommittedDeltas(ctx context.Context, record mergeRecord) ([]git.Delta, error) {
	deltas, err := c.ListDeltas(ctx, record.From, record.To)
	if err != nil {
		return nil, err
	}
	committed, err := listPathSet(ctx, c.getRootRunner(), "diff-tree", "-r", "-z", "--name-only", "--no-renames", record.From, "HEAD", "--")
	return slices.DeleteFunc(deltas, func(d git.Delta) bool { return committed[d.Path] }), err
}

func listPathSet(ctx context.Context, r git.Runner, args ...string) (map[string]bool, error) {
	paths, err := r.ReadList(ctx, args...)
	set := make(map[string]bool, len(paths))
	for _, name := range paths {
		set[name] = true
	}
	return set, err
}

// removeMergeOutput removes the files that git wrote completely or partially. A file with any other content was written
// by the user, and remains.
func (c *Checkout) removeMergeOutput(ctx context.Context, deltas []git.Delta) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	var present []git.Delta
	var regularFiles []string
	for _, d := range deltas {
		info, err := root.Lstat(d.Path)
		if err != nil || info.IsDir() || truncateAtSymlink(c.Root, d.Path) != d.Path {
			continue
		}
		present = append(present, d)
		if info.Mode().IsRegular() {
			regularFiles = append(regularFiles, d.Path)
		}
	}
	blobIDs, err := c.hashFiles(ctx, regularFiles)
	if err != nil {
		return err
	}
	for _, d := range present {
		written, err := c.isMergeOutput(ctx, root, d, blobIDs[d.Path])
		if written {
			err = root.Remove(d.Path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // two paths may differ only in letter case
			return err
		}
	}
	removeAddedDirectories(root, deltas)
	return nil
}

// removeAddedDirectories removes the empty directories at and above each path that the merge adds.
func removeAddedDirectories(root *os.Root, deltas []git.Delta) {
	for _, d := range deltas {
		if d.Old.Mode != 0 {
			continue
		}
		for dir := d.Path; dir != "."; dir = path.Dir(dir) {
			info, err := root.Lstat(dir)
			if err == nil && info.IsDir() && root.Remove(dir) != nil {
				break
			}
		}
	}
}

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// hashFiles maps each path to the id of the blob that git add would store for it.
func (c *Checkout) hashFiles(ctx context.Context, paths []string) (map[string]string, error) {
	var input strings.Builder
	for _, name := range paths {
		input.WriteString(`"` + pathQuoter.Replace(name) + "\"\n")
	}
	output, err := c.getRootRunner().RunWithInput(ctx, input.String(), "hash-object", "--stdin-paths")
	blobIDs := make(map[string]string, len(paths))
	for i, id := range strings.Fields(output) {
		blobIDs[paths[i]] = id
	}
	return blobIDs, err
}

// isMergeOutput reports whether a path holds the delta's new entry, or a truncated checkout of either
// entry. blobID is empty unless the path is a regular file.
func (c *Checkout) isMergeOutput(ctx context.Context, root *os.Root, d git.Delta, blobID string) (bool, error) {
	switch blobID {
	case "":
		target, err := root.Readlink(d.Path)
		if err != nil || d.New.Mode != git.ModeSymlink {
			return false, nil //nolint:nilerr // git writes only files and links
		}
		expected, err := c.runner.RunWithInput(ctx, "", "cat-file", "blob", d.New.ID)
		return err == nil && target == expected, err
	case d.New.ID:
		return true, nil
	case d.Old.ID:
		return false, nil
	}
	content, err := root.ReadFile(d.Path)
	if err != nil || len(content)%sectorSize != 0 {
		return false, err
	}
	if len(content) == 0 {
		return true, nil
	}
	for _, entry := range []git.Entry{d.New, d.Old} {
		if !entry.Mode.IsFile() {
			continue
		}
		expected, err := c.getRootRunner().RunWithInput(ctx, "", "cat-file", "--filters", "--path="+d.Path, entry.ID)
		if err != nil || strings.HasPrefix(expected, string(content)) {
			return err == nil, err
		}
	}
	return false, nil
}

// resetMergedEntries gives each path its old index entry, if the index has the entry of the commit to.
func resetMergedEntries(ctx context.Context, r git.Runner, to string, deltas []git.Delta) error {
	different, err := listPathSet(ctx, r, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", to, "--")
	if err != nil {
		return err
	}
	var input strings.Builder
	for _, d := range deltas {
		if !different[d.Path] {
			fmt.Fprintf(&input, "%o %s\t%s\x00", d.Old.Mode, d.Old.ID, d.Path)
		}
	}
	// The index is written even if no entry changes, which gives the copy the permissions that git uses.
	_, err = r.RunWithInput(ctx, input.String(), "update-index", "--force-write-index", "-z", "--index-info")
	return err
}

func checkOutMissingFiles(ctx context.Context, r git.Runner, deltas []git.Delta) error {
	missing, err := listPathSet(ctx, r, "ls-files", "-z", "--deleted")
	if err != nil {
		return err
	}
	var input strings.Builder
	for _, d := range deltas {
		if missing[d.Path] {
			input.WriteString(d.Path + "\x00")
		}
	}
	_, err = r.RunWithInput(ctx, input.String(), "checkout-index", "--index", "-z", "--stdin")
	return err
}
