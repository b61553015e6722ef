package planning

import (
	"cmp"
	"context"
	"time"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/toolloop"
)

const (
	// recentCommitCount is the number of commit subjects in the system prompt.
	recentCommitCount = 15
	// The default and the maximum number of commits that git_log returns.
	defaultLogLimit = 30
	maxLogLimit     = 200
	// historyQueryTimeout bounds a search that matches nothing in a long history.
	historyQueryTimeout = time.Minute
)

// CommitLog reads a repository's history. store.CommitLog implements it.
type CommitLog interface {
	ListCommits(ctx context.Context, query store.LogQuery) (string, error)
	ShowCommit(ctx context.Context, id, path string) (string, error)
}

type logInput struct {
	Path  string `json:"path,omitempty" jsonschema:"Only commits that change this file or directory"`
	Text  string `json:"text,omitempty" jsonschema:"Only commits whose message contains this text"`
	Limit int    `json:"limit,omitempty" jsonschema:"By default, 30"`
}

type showInput struct {
	Commit string `json:"commit" jsonschema:"An id from git_log"`
	Path   string `json:"path,omitempty" jsonschema:"Only the changes to this file or directory"`
}

func newHistoryTools(log CommitLog) []toolloop.Tool {
	listCommits := func(ctx context.Context, in logInput) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, historyQueryTimeout)
		defer cancel()
		limit := min(cmp.Or(max(in.Limit, 0), defaultLogLimit), maxLogLimit)
		text, err := log.ListCommits(ctx, store.LogQuery{Path: in.Path, Text: in.Text, Limit: limit})
		return cmp.Or(text, "[No commits.]"), err
	}
	showCommit := func(ctx context.Context, in showInput) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, historyQueryTimeout)
		defer cancel()
		text, err := log.ShowCommit(ctx, in.Commit, in.Path)
		return cmp.Or(text, "[The commit does not change that path.]"), err
	}
	return []toolloop.Tool{
		toolloop.NewTool("git_log", "List commits, the newest first, as id, date and subject.", listCommits),
		toolloop.NewTool("git_show", "Show a commit's message and patch.", showCommit),
	}
}
