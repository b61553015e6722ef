package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/mirror"
)

// ReconcileRefs records the commits and the spending that the checkouts have and the log lacks, as happens after an
// older backup is restored. It returns the resulting state, which is m if the log lacked nothing. It does not modify m.
func (c *Client) ReconcileRefs(ctx context.Context, m *mission.Mission, checkouts Checkouts) (*mission.Mission, error) {
	recovery := mission.RecoveryRequest{ID: rand.Text(), By: c.actor}
	for i, r := range m.Repos {
		if checkouts.getCheckout(i) == nil || RequireBranch(m) != nil {
			continue
		}
		spending, err := readSpending(checkouts[i], m.ID, m.CreatedAt)
		if err != nil {
			return m, err
		}
		if spending.Exceeds(recovery.Spending.Used) {
			recovery.Spending = spending
		}
		branch, err := c.recoverBranch(ctx, m, r, checkouts[i])
		if err != nil {
			return m, fmt.Errorf("%scompare the log of mission %s with its refs: %w", FormatRepoPrefix(&r.Target), m.ID, err)
		}
		if len(branch.Commits) > 0 {
			recovery.Branches = append(recovery.Branches, branch)
		}
	}
	if len(recovery.Branches) == 0 && !recovery.Spending.Exceeds(m.Budget.Used) {
		return m, nil
	}
	if _, err := bus.CallOwner(ctx, c.bus, m.ID, coordinator.RecoverCommits, recovery); err != nil {
		return m, err
	}
	return c.LoadMission(ctx, m.ID)
}

// recoverBranch finds the unrecorded commits in one repository, and uploads their objects.
func (c *Client) recoverBranch(ctx context.Context, m *mission.Mission, r *mission.Repo, userCheckout *checkout.Checkout) (mission.RecoveredBranch, error) {
	commits, err := findUnrecordedCommits(ctx, m, r, userCheckout)
	branch := mission.RecoveredBranch{Repo: r.Repo, Commits: commits}
	if err != nil || len(commits) == 0 {
		return branch, err
	}
	tip := commits[len(commits)-1].Commit
	if err := mirror.UploadLFSObjects(ctx, c.bus, userCheckout, m.ID, r.Head, tip); err != nil {
		return branch, err
	}
	var pack bytes.Buffer
	if err := userCheckout.PackRange(ctx, &pack, r.Head, tip); err != nil {
		return branch, err
	}
	branch.Pack, err = c.bus.PutBlob(ctx, m.ID, pack.Bytes())
	return branch, err
}

// findUnrecordedCommits returns the longest chain of the mission's commits that continues r.Head under any of its refs.
func findUnrecordedCommits(ctx context.Context, m *mission.Mission, r *mission.Repo, userCheckout *checkout.Checkout) ([]mission.RecoveredCommit, error) {
	refs, err := readCandidateRefs(ctx, m.ID, r, userCheckout)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(refs, func(_, commit string) bool { return commit == r.Head })
	if len(refs) == 0 {
		return nil, nil
	}
	visited := map[string]bool{r.Base: true, r.Head: true}
	for _, t := range r.Landed {
		visited[t.Commit] = true
	}
	tips := slices.DeleteFunc(slices.Sorted(maps.Values(refs)), func(tip string) bool { return visited[tip] })
	if len(tips) == 0 {
		return nil, nil
	}
	if head, err := userCheckout.ResolveCommit(ctx, r.Head); err != nil || head == "" { // the checkout is behind the log
		return nil, err
	}
	var longest []mission.RecoveredCommit
	for _, tip := range tips {
		if visited[tip] {
			continue
		}
		history, err := userCheckout.ListFirstParentCommits(ctx, tip, r.Head)
		if err != nil {
			return nil, err
		}
		for _, commit := range history {
			visited[commit.ID] = true
		}
		if chain := parseChain(m, r, history); len(chain) > len(longest) {
			longest = chain
		}
	}
	return longest, nil
}

// readCandidateRefs returns the mission's refs that may point to unrecorded commits.
//
// It does not read the checkpoints, which takes longer than the rest of a command in a large mission, if each belongs
// to a task that has landed and the branch or the staging ref is at r.Head. A Fetcher updates one of those two in
// the same transaction as the checkpoints, so no checkpoint is then ahead of the log.
func readCandidateRefs(ctx context.Context, missionID string, r *mission.Repo, userCheckout *checkout.Checkout) (map[string]string, error) {
	checkpointPrefix := getCheckpointPrefix(missionID)
	tipNames := []string{getStagingRef(missionID), "refs/heads/" + r.Branch}
	if hasOnlyLandedCheckpoints(userCheckout, checkpointPrefix, r) {
		tips, err := userCheckout.ReadRefs(ctx, tipNames...)
		if err != nil || slices.Contains(slices.Collect(maps.Values(tips)), r.Head) {
			return tips, err
		}
	}
	return userCheckout.ReadRefs(ctx, append(tipNames, checkpointPrefix)...)
}

func hasOnlyLandedCheckpoints(userCheckout *checkout.Checkout, checkpointPrefix string, r *mission.Repo) bool {
	names, isComplete := userCheckout.ListLooseRefNames(checkpointPrefix)
	isLanded := make(map[string]bool, len(r.Landed))
	for _, t := range r.Landed {
		isLanded[checkout.EscapeRefComponent(t.ID())] = true
	}
	return isComplete && !slices.ContainsFunc(names, func(name string) bool { return !isLanded[name] })
}

// parseChain returns the oldest commits of history that continue r.Head and have the mission's trailers.
func parseChain(m *mission.Mission, r *mission.Repo, history []checkout.LogEntry) []mission.RecoveredCommit {
	var chain []mission.RecoveredCommit
	parent := r.Head
	for _, commit := range slices.Backward(history) {
		reverted := commit.Trailer("Muster-Revert")
		taskID := cmp.Or(commit.Trailer("Muster-Task"), reverted)
		if commit.Parent != parent || commit.Trailer("Muster-Mission") != m.ID || taskID == "" {
			break
		}
		if t := m.Task(taskID); t != nil && (t.IsPlanner || t.Repo != r) {
			break
		}
		title, _, _ := strings.Cut(commit.Message, "\n")
		var seconds int64
		_, _ = fmt.Sscan(commit.Date, &seconds) // git's raw date starts with Unix time
		change := mission.Change{Start: parent, Commit: commit.ID, Time: time.Unix(seconds, 0).UTC()}
		chain = append(chain, mission.RecoveredCommit{Change: change, Task: taskID, Title: title, Reverts: reverted != ""})
		parent = commit.ID
	}
	return chain
}
