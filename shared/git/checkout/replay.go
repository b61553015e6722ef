package checkout

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/shared/git"
)

// ReplayChanges applies the changes between the commits from and to onto tree, like a cherry-pick without a working
// tree. It detects renames. It returns either the ID of the resulting tree or the conflicting paths.
func (c *Checkout) ReplayChanges(ctx context.Context, tree, from, to string) (result string, conflicts []string, err error) {
	// Before git 2.40, merge-tree has no --merge-base, so tree is wrapped in a commit whose parent is from.
	ours, err := withIdentity(c.runner, &LogEntry{Name: "Muster", Email: "muster@localhost", Date: "0 +0000"}, "AUTHOR", "COMMITTER").
		ReadOutput(ctx, "commit-tree", "--no-gpg-sign", "-m", "replay", "-p", from, tree)
	if err != nil {
		return "", nil, err
	}
	items, err := c.getRootRunner().ReadList(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, to)
	switch {
	case git.GetExitCode(err) == 1 && len(items) > 1:
		return "", items[1:], nil
	case git.GetExitCode(err) == 1 && len(items) == 1:
		return "", []string{"a renamed directory"}, nil
	case err != nil:
		return "", nil, err
	}
	return items[0], nil, nil
}

func withIdentity(r git.Runner, entry *LogEntry, roles ...string) git.Runner {
	for _, role := range roles {
		r.Env = append(slices.Clip(r.Env), "GIT_"+role+"_NAME="+entry.Name, "GIT_"+role+"_EMAIL="+entry.Email, "GIT_"+role+"_DATE=@"+entry.Date)
	}
	return r
}

// IsSigningEnabled reports whether commit.gpgSign is set.
func (c *Checkout) IsSigningEnabled(ctx context.Context) (bool, error) {
	value, err := c.runner.ReadOutput(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	return value == "true", err
}

// RewriteCommit writes a commit with the author and message of original. The user is its committer.
func (c *Checkout) RewriteCommit(ctx context.Context, original *LogEntry, tree, parent string, sign bool) (string, error) {
	signing := "--no-gpg-sign"
	if sign {
		signing = "--gpg-sign"
	}
	r := withIdentity(c.runner, original, "AUTHOR")
	r.Options = append(slices.Clip(r.Options), "-c", "i18n.commitEncoding=UTF-8")
	return runInteractive(ctx, r, time.Minute, original.Message, "commit-tree", signing, "-p", parent, tree)
}
