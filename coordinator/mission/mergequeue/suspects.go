package mergequeue

import (
	"cmp"
	"slices"
)

// cluster is a set of suspects, of which at least one is thought to be bad.
type cluster struct {
	changes Set
	// isSlow is true if the changes are suspected of hanging the gate, so that a run with them may take long.
	isSlow   bool
	isHinted bool
}

// listFailureSuspects returns the changes of f that have never passed or, if there are none, all of them.
func (q *Queue) listFailureSuspects(f *failure) Set {
	if unproven := f.members.filter(q.isUnproven); len(unproven) > 0 {
		return unproven
	}
	return f.members
}

func (q *Queue) isUnproven(id ChangeID) bool {
	e := q.findEntry(id)
	return e != nil && e.passCount == 0
}

// isInteraction reports whether each change of f has passed, so that only a combination of them can be at fault.
func (q *Queue) isInteraction(f *failure) bool {
	return len(f.members) > 1 && !slices.ContainsFunc(f.members, q.isUnproven)
}

// listClusters returns clusters that account for every failure, except the interactions without a hint. No cluster
// contains another.
func (q *Queue) listClusters() []cluster {
	var candidates []cluster
	for _, f := range q.failures {
		if !q.isInteraction(f) {
			candidates = append(candidates, cluster{changes: q.listFailureSuspects(f), isSlow: f.IsCutOff || f.HasTimedOut})
		}
	}
	indexesByToken := map[string]int{}
	for _, e := range q.entries {
		if e.wasAtFault && e.passCount == 0 {
			candidates = append(candidates, cluster{changes: Set{e.id}, isSlow: e.hasHung})
		}
		if e.hint.token == "" {
			continue
		}
		index, found := indexesByToken[e.hint.token]
		if !found {
			index = len(candidates)
			indexesByToken[e.hint.token] = index
			candidates = append(candidates, cluster{isHinted: true})
		}
		candidates[index].changes = append(candidates[index].changes, e.id)
	}
	slices.SortStableFunc(candidates, func(a, b cluster) int { return cmp.Compare(len(a.changes), len(b.changes)) })
	var clusters []cluster
	for _, c := range candidates {
		if !containsCluster(c.changes, clusters) {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// containsCluster reports whether changes has all of one of clusters, so that a run on it is expected to fail.
func containsCluster(changes Set, clusters []cluster) bool {
	return slices.ContainsFunc(clusters, func(c cluster) bool { return changes.containsAll(c.changes) })
}

func (q *Queue) listSuspects() Set { return joinClusters(q.listClusters()) }

func joinClusters(clusters []cluster) Set {
	var suspects Set
	for _, c := range clusters {
		suspects = append(suspects, c.changes...)
	}
	return suspects.union(nil)
}

// Stage is how far a queued change has come.
type Stage string

// The stages of a queued change.
const (
	// StageScreening means that no run has passed with the change yet.
	StageScreening Stage = "screening"
	// StageSuspect means that a run failed, and the change may be the cause.
	StageSuspect Stage = "suspect"
	// StageConfirming means that the change has passed, and must pass with all else that lands before it.
	StageConfirming Stage = "confirming"
)

// GetStages returns the stage of each queued change, by task ID.
func (q *Queue) GetStages() map[string]Stage {
	suspects := q.listSuspects()
	stages := make(map[string]Stage, len(q.entries))
	for _, e := range q.entries {
		switch {
		case suspects.contains(e.id):
			stages[e.TaskID] = StageSuspect
		case e.passCount == 0:
			stages[e.TaskID] = StageScreening
		default:
			stages[e.TaskID] = StageConfirming
		}
	}
	return stages
}
