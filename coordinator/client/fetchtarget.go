package client

import (
	"github.com/muster/muster/coordinator/mission"
)

// FetchTarget is the state to which a Fetcher updates one repository.
type FetchTarget struct {
	missionID string
	repoID    string
	base      string
	// branch is empty if there is nothing to fetch.
	branch string
	// head is the last landed commit. It differs from branchHead while an atomic mission has not published its work.
	head        string
	branchHead  string
	checkpoints []checkpoint
	spending    spendingRecord
}

// checkpoint is the commit of a landed task.
type checkpoint struct {
	taskID string
	commit string
}

// GetFetchTargets returns one target for each repository. The targets are copies, so m may change afterwards.
func GetFetchTargets(m *mission.Mission) []FetchTarget {
	var targets []FetchTarget
	for _, r := range m.Repos {
		target := FetchTarget{missionID: m.ID, repoID: r.Repo, base: r.Base, branch: r.Branch, head: r.Head, branchHead: r.BranchHead()}
		target.spending = newSpendingRecord(m)
		if m.PlanOnly {
			target.branch = ""
		}
		if target.head == target.branchHead {
			for _, t := range r.Landed {
				target.checkpoints = append(target.checkpoints, checkpoint{t.ID(), t.Commit})
			}
		}
		targets = append(targets, target)
	}
	return targets
}
