package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/shared/git"
)

// ReadRefs maps the names of the refs under these prefixes to their commits. A symbolic ref maps to the
// name of its target, which no update accepts as its old value.
func (c *Checkout) ReadRefs(ctx context.Context, prefixes ...string) (map[string]string, error) {
	out, err := c.runner.RunWithInput(ctx, "", append([]string{"for-each-ref", "--format=%(refname) %(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = id
	}
	return refs, err
}

// ListLooseRefNames returns the last components of the refs directly under prefix, which ends with a slash. It reads
// one directory, whereas ReadRefs reads a file for each ref. isComplete is false if there may be other refs under
// prefix, as when they are packed or the repository uses another ref storage format.
func (c *Checkout) ListLooseRefNames(prefix string) (names []string, isComplete bool) {
	directory, err := os.Open(filepath.Join(c.commonDir, prefix))
	if err != nil {
		return nil, false
	}
	defer directory.Close()
	names, err = directory.Readdirnames(0)
	if err != nil {
		return nil, false
	}
	// Git writes packed-refs before it deletes the loose files, so this order misses no ref.
	packed, err := os.ReadFile(filepath.Join(c.commonDir, "packed-refs"))
	if errors.Is(err, fs.ErrNotExist) {
		return names, true
	}
	return names, err == nil && !bytes.Contains(packed, []byte(" "+prefix))
}

// FindBranchWorktree returns the working tree in which branch is checked out or being rebased, or "". The comparison is
// case-insensitive, like some file systems.
func (c *Checkout) FindBranchWorktree(ctx context.Context, branch string) (string, error) {
	lines, err := c.runner.ReadList(ctx, "worktree", "list", "--porcelain", "-z")
	var directory string
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, "worktree "); ok {
			directory = name
		}
		if strings.EqualFold(line, "branch refs/heads/"+branch) || line == "detached" && c.getRebasingRef(ctx, directory) == "refs/heads/"+branch {
			return directory, nil
		}
	}
	return "", err
}

// getRebasingRef returns the ref that a rebase in directory will update, or "" if none is in progress.
func (c *Checkout) getRebasingRef(ctx context.Context, directory string) string {
	gitDir, err := c.runner.ReadOutput(ctx, "-C", directory, "rev-parse", "--absolute-git-dir")
	for _, state := range []string{"rebase-merge", "rebase-apply"} {
		if name, readErr := os.ReadFile(filepath.Join(gitDir, state, "head-name")); err == nil && readErr == nil {
			return strings.TrimSpace(string(name))
		}
	}
	return ""
}

// RefUpdate moves a ref from Old, which is empty if the ref must not exist yet.
type RefUpdate struct{ Name, Old, New string }

// UpdateRefs applies updates atomically. reason is the reflog message.
func (c *Checkout) UpdateRefs(ctx context.Context, reason string, updates []RefUpdate) error {
	var input strings.Builder
	for _, u := range updates {
		if u.Old == "" {
			fmt.Fprintf(&input, "create %s\x00%s\x00", u.Name, u.New)
		} else {
			fmt.Fprintf(&input, "update %s\x00%s\x00%s\x00", u.Name, u.New, u.Old)
		}
	}
	_, err := c.runner.RunWithInput(ctx, input.String(), "update-ref", "--no-deref", "-m", reason, "-z", "--stdin")
	return err
}

// DeleteRefs deletes refs atomically. refs is a result of ReadRefs, and each must still have its value.
func (c *Checkout) DeleteRefs(ctx context.Context, refs map[string]string) error {
	var input strings.Builder
	for name, value := range refs {
		fmt.Fprintf(&input, "delete %s\x00%s\x00", name, value)
	}
	_, err := c.runner.RunWithInput(ctx, input.String(), "update-ref", "--no-deref", "-z", "--stdin")
	return err
}

// EscapeRefComponent encodes text as one component of a ref name. Different texts have different encodings.
func EscapeRefComponent(text string) string {
	var component strings.Builder
	for i, b := range []byte(text) {
		plain := b == '-' || b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= 0x80
		safeDot := b == '.' && i > 0 && i < len(text)-1 && text[i-1] != '.' && text[i:] != ".lock"
		if plain || safeDot {
			component.WriteByte(b)
		} else {
			fmt.Fprintf(&component, "%%%02X", b)
		}
	}
	// A ref component is a file name, whose length is limited. "%-" never occurs in escaped text.
	const maxLength = 200
	if component.Len() > maxLength {
		return strings.ToValidUTF8(component.String()[:maxLength-18], "") + "%-" + git.ComputeDigest(text)
	}
	return component.String()
}

// CurrentBranch returns the name of the checked-out branch, or "" if HEAD is detached.
func (c *Checkout) CurrentBranch(ctx context.Context) (string, error) {
	ref, err := c.runner.ReadOutput(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.GetExitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}
