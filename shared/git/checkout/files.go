package checkout

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// IsDirty reports whether the working tree has uncommitted changes at any path other than except.
func (c *Checkout) IsDirty(ctx context.Context, except string) (bool, error) {
	changes, err := c.runner.ReadList(ctx, "status", "--porcelain", "-z", "--no-renames")
	return slices.ContainsFunc(changes, func(change string) bool { return change[len("XY "):] != except }), err
}

// ListRootEntries lists the names in the top-level directory of commit.
func (c *Checkout) ListRootEntries(ctx context.Context, commit string) ([]string, error) {
	return c.runner.ReadList(ctx, "ls-tree", "-z", "--name-only", "--full-tree", commit)
}

// ListFiles lists the regular files of a commit, in git's order.
func (c *Checkout) ListFiles(ctx context.Context, commit string) (files []string, err error) {
	entries, err := c.runner.ReadList(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, entry := range entries {
		if mode, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(mode, "100") {
			files = append(files, name)
		}
	}
	return files, err
}

// ReadFile reads a file from a commit.
func (c *Checkout) ReadFile(ctx context.Context, commit, path string) (string, error) {
	return c.runner.RunWithInput(ctx, "", "cat-file", "blob", commit+":"+path)
}

// FindTexts returns the set of those single-line texts that occur in the files of commit. They are passed to git on
// stdin, because they may be secrets.
func (c *Checkout) FindTexts(ctx context.Context, commit string, texts []string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(texts) == 0 {
		return found, nil
	}
	out, err := c.getRootRunner().RunWithInput(ctx, strings.Join(texts, "\n")+"\n", "grep", "--fixed-strings", "--only-matching", "-h", "-I",
		"--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-f", "-", commit, "--")
	if git.GetExitCode(err) == 1 {
		return found, nil
	}
	// If two texts match at one position, git prints only the longer.
	matches := strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(out, "\n"))), "\n")
	for _, text := range texts {
		found[text] = strings.Contains(matches, text)
	}
	return found, err
}
