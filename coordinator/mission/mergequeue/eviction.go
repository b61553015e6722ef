package mergequeue

import "slices"

// eviction describes a change that left the queue after attempts could start from it.
type eviction struct {
	id    ChangeID
	files []string
}

// Evict removes a task's change, and the candidates and failures that contain it. The changes that required it must
// be merged again. It returns the changes that the evicted one required.
func (q *Queue) Evict(taskID string) Set {
	e := q.findEntry(q.idsByTask[taskID])
	q.explainFailures(e)
	q.removeEntry(taskID)
	q.evictions[taskID] = eviction{id: e.id, files: e.Files}
	q.removeCandidates(e.id)
	q.failures = slices.DeleteFunc(q.failures, func(f *failure) bool { return f.members.contains(e.id) })

	affected := Set{e.id}
	firstIndex, _ := q.findIndex(e.id)
	for _, later := range q.entries[firstIndex:] {
		if !slices.ContainsFunc(later.requirements, affected.contains) {
			continue
		}
		affected = append(affected, later.id)
		q.linkRequirements(later)
		if later.isMerged {
			later.isMerged = false
			q.unmergedCount++
		}
	}
	return q.addRequirements(e.requirements...)
}

// IsEvicted reports whether a task's change was evicted, and may still return.
func (q *Queue) IsEvicted(taskID string) bool {
	_, found := q.evictions[taskID]
	return found
}

// ForgetEviction records that a task's change will not return.
func (q *Queue) ForgetEviction(taskID string) { delete(q.evictions, taskID) }

// EvictionExplainsConflict reports whether the eviction of taskID can be the cause of a conflict in conflictFiles:
// its change modified one of them, and is in origin, which the conflicting attempt started from.
func (q *Queue) EvictionExplainsConflict(taskID string, origin Set, conflictFiles []string) bool {
	e, found := q.evictions[taskID]
	return found && origin.contains(e.id) && HaveCommonFile(e.files, conflictFiles)
}

// HaveCommonFile reports whether two sorted lists of files intersect.
func HaveCommonFile(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return slices.ContainsFunc(a, func(file string) bool {
		_, found := slices.BinarySearch(b, file)
		return found
	})
}
