package checkout

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// LogEntry is the metadata of a commit that is needed to replay it.
type LogEntry struct {
	ID, Tree, Parent string
	Name, Email      string
	// Date is the author date in git's raw format.
	Date    string
	Message string
}

// Trailer returns the value of the last "key: value" line of the message, or "" if there is none.
func (l *LogEntry) Trailer(key string) string {
	for _, line := range slices.Backward(strings.Split(l.Message, "\n")[1:]) {
		if value, found := strings.CutPrefix(line, key+": "); found {
			return value
		}
	}
	return ""
}

// ListFirstParentCommits lists the first-parent commits in excluded..head, newest first.
func (c *Checkout) ListFirstParentCommits(ctx context.Context, head, excluded string) ([]LogEntry, error) {
	return c.readLog(ctx, "--first-parent", head, "^"+excluded)
}

// SearchCommitMessages lists the commits in excluded..head whose messages contain text.
func (c *Checkout) SearchCommitMessages(ctx context.Context, head, excluded, text string) ([]LogEntry, error) {
	return c.readLog(ctx, "--fixed-strings", "--grep="+text, head, "^"+excluded)
}

func (c *Checkout) readLog(ctx context.Context, args ...string) ([]LogEntry, error) {
	const format = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B%x00"
	out, err := c.runner.RunWithInput(ctx, "", slices.Concat([]string{"rev-list", "--no-commit-header", "--encoding=UTF-8", "--date=raw", format}, args, []string{"--"})...)
	var commits []LogEntry
	for record := range strings.SplitSeq(out, "\x00\n") {
		if f := strings.Split(record, "\x00"); len(f) == 7 {
			parent, _, _ := strings.Cut(f[2], " ")
			commits = append(commits, LogEntry{f[0], f[1], parent, f[3], f[4], f[5], f[6]})
		}
	}
	return commits, err
}

// GetTreeID returns the ID of the tree of commit.
func (c *Checkout) GetTreeID(ctx context.Context, commit string) (string, error) {
	return c.runner.ReadOutput(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// ResolveCommit returns the ID of the commit that the revision name refers to, or "" if there is none.
func (c *Checkout) ResolveCommit(ctx context.Context, name string) (string, error) {
	id, err := c.runner.ReadOutput(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if git.GetExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// IsAncestor reports whether ancestor is reachable from descendant.
func (c *Checkout) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	_, err := c.runner.ReadOutput(ctx, "merge-base", "--is-ancestor", ancestor, descendant)
	if git.GetExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// FindAncestorWithoutText returns the newest first-parent ancestor of commit, or commit itself, whose message does not
// contain text.
func (c *Checkout) FindAncestorWithoutText(ctx context.Context, commit, text string) (string, error) {
	return c.runner.ReadOutput(ctx, "rev-list", "--first-parent", "--max-count=1", "--invert-grep", "--fixed-strings", "--grep="+text, commit, "--")
}

// FindCommits returns the set of those commit IDs that the repository contains. A partial clone fetches nothing for it.
func (c *Checkout) FindCommits(ctx context.Context, ids ...string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(ids) == 0 {
		return found, nil
	}
	output, err := c.runner.RunWithInput(ctx, git.JoinLines(ids), "rev-list", "--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
	for id := range strings.FieldsSeq(output) {
		found[id] = true
	}
	return found, err
}
