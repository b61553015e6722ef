// Command integritybench replays the commits of a local repository as agents' changes that declare their files, and
// counts those that the test integrity check would make wait.
//
// It runs no tests. A strict edit waits only if the old tests fail, so the figure that counts all of them is an upper bound.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/testintegrity"
)

type options struct {
	repository, revisions, gate string
	commitCount                 int
	// skippedAuthors excludes the commits of bots, which only bump dependencies.
	skippedAuthors string
}

// totals counts commits by their strongest result.
type totals struct{ commits, findings, strictEdits, edits int }

func main() {
	var o options
	flag.StringVar(&o.repository, "repo", ".", "the repository")
	flag.StringVar(&o.revisions, "range", "HEAD", "the revision or range whose first-parent commits are replayed")
	flag.StringVar(&o.gate, "gate", "", "the project's gate command (required)")
	flag.IntVar(&o.commitCount, "commits", 100, "the maximum number of commits, from the newest")
	flag.StringVar(&o.skippedAuthors, "skip-authors", "[bot]", "leave out the commits whose author contains this text")
	flag.Parse()
	if flag.NArg() > 0 || o.gate == "" || o.commitCount < 1 {
		flag.Usage()
		os.Exit(2)
	}
	t, err := replayCommits(context.Background(), o, os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "integritybench:", err)
		os.Exit(1)
	}
	fmt.Printf("%d commits: %d wait for a finding, %d more wait if their old tests fail, %d more only run their old tests\n",
		t.commits, t.findings, t.strictEdits, t.edits)
}

// replayCommits writes a line to output for each commit that waits or may wait.
func replayCommits(ctx context.Context, o options, output io.Writer) (t totals, err error) {
	runner := git.NewIsolatedRunner(o.repository)
	gitDirectory, err := runner.ReadOutput(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return t, err
	}
	log, err := runner.ReadList(ctx, "log", "-z", "--first-parent", "--min-parents=1", "--format=%H %an", "--max-count="+strconv.Itoa(10*o.commitCount), "--end-of-options", o.revisions)
	if err != nil {
		return t, err
	}
	if len(log) == 0 {
		return t, fmt.Errorf("the range %s has no commit with a parent", o.revisions)
	}
	gitStore, err := store.Open(gitDirectory, strings.Fields(log[0])[0])
	if err != nil {
		return t, err
	}
	defer gitStore.Close()
	for _, entry := range log {
		commit, author, _ := strings.Cut(entry, " ")
		if t.commits == o.commitCount || o.skippedAuthors != "" && strings.Contains(author, o.skippedAuthors) {
			continue
		}
		analysis, err := analyzeCommit(gitStore, commit, o.gate)
		if err != nil {
			return t, fmt.Errorf("commit %s: %w", commit, err)
		}
		t.addAnalysis(analysis)
		for _, reason := range analysis.ListReasons(job.OldTestsResult{Outcome: job.OldTestsFailed}) {
			fmt.Fprintf(output, "%.10s %s\n", commit, reason)
		}
	}
	return t, nil
}

func analyzeCommit(gitStore *store.Store, id, gate string) (*testintegrity.Analysis, error) {
	commit, err := gitStore.ReadCommit(id)
	if err != nil {
		return nil, err
	}
	deltas, err := gitStore.DiffCommits(commit.Parent, id)
	if err != nil {
		return nil, err
	}
	policy := &job.TestPolicy{Gate: gate}
	for _, delta := range deltas {
		policy.DeclaredFiles = append(policy.DeclaredFiles, delta.Path)
	}
	return testintegrity.AnalyzeCommits(gitStore, commit.Parent, id, policy)
}

func (t *totals) addAnalysis(analysis *testintegrity.Analysis) {
	t.commits++
	switch {
	case len(analysis.Findings) > 0:
		t.findings++
	case len(analysis.ListUnexemptEdits()) > 0:
		t.strictEdits++
	case len(analysis.Edits) > 0:
		t.edits++
	}
}
