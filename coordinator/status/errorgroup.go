package status

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/job"
)

const (
	maxGroupTaskIDs  = 20
	maxEvidenceBytes = 1000
)

// ErrorGroup aggregates the failures that have the same cause and reason.
type ErrorGroup struct {
	Cause  job.Cause `json:"cause"`
	Reason string    `json:"reason"`
	Count  int       `json:"count"`
	// TaskIDs lists the first maxGroupTaskIDs tasks that had the failure.
	TaskIDs []string `json:"task_ids,omitempty"`
	// Last is the time of the latest failure, and Evidence the lines of its output that explain it.
	Last     time.Time `json:"last"`
	Evidence string    `json:"evidence,omitempty"`
}

type errorKey struct {
	cause  job.Cause
	reason string
}

// errorGroups replaces a group when it changes, because earlier Reports share the pointer.
type errorGroups struct {
	groups  []*ErrorGroup
	indexes map[errorKey]int
}

// addFailure counts the failure that e reports. It ignores nil, questions and interruptions.
func (g *errorGroups) addFailure(e *mission.Event, failure *job.Failure) {
	if failure == nil || failure.Cause == job.CauseQuestion || failure.Cause == job.CauseInterrupted {
		return
	}
	key := errorKey{failure.Cause, failure.Reason}
	index, found := g.indexes[key]
	if !found {
		index = len(g.groups)
		g.indexes[key] = index
		g.groups = append(g.groups, &ErrorGroup{Cause: failure.Cause, Reason: failure.Reason})
	}
	group := *g.groups[index]
	group.Count++
	group.Last = e.Time
	group.Evidence = evidence.Shorten(failure.Detail, maxEvidenceBytes)
	if e.TaskID != "" && len(group.TaskIDs) < maxGroupTaskIDs && !slices.Contains(group.TaskIDs, e.TaskID) {
		group.TaskIDs = append(slices.Clip(group.TaskIDs), e.TaskID)
	}
	g.groups[index] = &group
}
