package mission

import (
	"fmt"
	"slices"
)

// recoverCommits reports that some of the tasks in r landed after the log's end, in an order that their dependencies allow.
func (d *randomDriver) recoverCommits(r *Repo) {
	branch := RecoveredBranch{Repo: r.Repo}
	var taskIDs []string
	for _, t := range d.machine.Tasks {
		isMissing := func(dep *Task) bool { return !dep.State.isSuccessful() && !slices.Contains(taskIDs, dep.ID()) }
		canLand := !t.IsPlanner && !t.State.isSuccessful() && !t.result.isUnpublished && t.Repo == r && !slices.ContainsFunc(t.Deps, isMissing)
		if canLand && drawOneIn(d.rt, 2) {
			taskIDs = append(taskIDs, t.ID())
		}
	}
	if drawOneIn(d.rt, 3) {
		d.idCounter++
		taskIDs = append(taskIDs, fmt.Sprint("unknown", d.idCounter))
	}
	parent := r.Head
	for _, id := range taskIDs {
		commit := d.createCommit(parent, id, false)
		d.passedTrees[d.commits[commit].tree] = true
		branch.Commits = append(branch.Commits, RecoveredCommit{Change: Change{Start: parent, Commit: commit, Time: d.now}, Task: id, Title: id})
		parent = commit
	}
	d.requireSuccess(d.sendRequest(func() error {
		d.machine.RecoverCommits(d.now, RecoveryRequest{Branches: []RecoveredBranch{branch}})
		return nil
	}))
}
