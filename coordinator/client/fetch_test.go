package client

import (
	"errors"
	"testing"
)

// fetchCommit fetches a target whose head is commit. A Fetcher that has that commit needs no coordinator.
func (f *fixture) fetchCommit(commit string) error {
	fetcher := f.NewFetcher(Checkouts{f.checkout})
	fetcher.repos[0].head = commit
	target := FetchTarget{missionID: testMissionID, branch: "result", head: commit, branchHead: commit, checkpoints: []checkpoint{{"A", commit}}}
	return fetcher.Fetch(f.ctx, []FetchTarget{target})
}

func TestFetchOnlyFastForwardsTheBranch(t *testing.T) {
	f := newFixture(t)
	first := f.createCommit("HEAD", "first")
	second := f.createCommit(first, "second")
	for _, commit := range []string{first, second} {
		requireNoError(t, f.fetchCommit(commit))
		expectEqual(t, "the branch", f.runGit("rev-parse", "result"), commit)
		expectEqual(t, "the checkpoint", f.runGit("rev-parse", "refs/muster/"+testMissionID+"/A"), commit)
	}
	requireNoError(t, f.fetchCommit(first))
	expectEqual(t, "the branch after fetching an ancestor", f.runGit("rev-parse", "result"), second)
}

func TestFetchUsesStagingRefIfBranchCannotBeUpdated(t *testing.T) {
	for name, createBranch := range map[string]func(*fixture){
		"checked out": func(f *fixture) { f.runGit("switch", "-q", "-c", "result") },
		"diverged":    func(f *fixture) { f.runGit("branch", "result", f.createCommit("HEAD", "A commit of the user")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			createBranch(f)
			previous := f.runGit("rev-parse", "result")
			commit := f.createCommit("HEAD", "landed")

			err := f.fetchCommit(commit)
			staged, isStaged := errors.AsType[*StagedError](err)
			if !isStaged {
				t.Fatalf("Fetch returned %v, expected a StagedError", err)
			}
			expectEqual(t, "the staging ref", f.runGit("rev-parse", staged.Ref), commit)
			expectEqual(t, "the branch", f.runGit("rev-parse", "result"), previous)
		})
	}
}

func TestFindCheckoutsMatchesByBaseCommitAfterIDChange(t *testing.T) {
	f := newFixture(t)
	repo := f.written.Repos[0]
	repo.Repo = "former-id"
	expectEqual(t, "the checkout with the base commit", FindCheckouts(f.ctx, f.written, f.checkout)[0], f.checkout)
	repo.Base = "0123456789012345678901234567890123456789"
	expectEqual(t, "the checkout without the base commit", FindCheckouts(f.ctx, f.written, f.checkout)[0], nil)
}
