package stats

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// taskRecord is the ledger's entry for one task.
type taskRecord struct {
	categoryKey
	// attempts is never empty.
	attempts    []attemptRecord
	costByModel map[string]job.Cost
	// edits are those of the latest attempt, until the task lands.
	edits job.Blob
	// unfixedFailure and failedEdits describe the latest failed attempt, until the task lands.
	unfixedFailure *job.Failure
	failedEdits    job.Blob
}

type attemptRecord struct {
	duration time.Duration
	// model is the model of the attempt's last call.
	model          string
	usedSmallModel bool
	failed         bool
	// trialNumber is the attempt's 1-based index in the trial log of its category, or 0 if it has no entry there.
	trialNumber int
}

func (r *taskRecord) getLastAttempt() *attemptRecord { return &r.attempts[len(r.attempts)-1] }

func (r *taskRecord) addCost(model string, cost job.Cost) {
	if r.costByModel == nil {
		r.costByModel = map[string]job.Cost{}
	}
	r.costByModel[model] = r.costByModel[model].Add(cost)
}

// startFix retains a failure that has output or edits from which a lesson can be derived.
func (r *taskRecord) startFix(failure *job.Failure) {
	if failure.Detail != "" || !r.edits.IsZero() {
		r.unfixedFailure = failure
		r.failedEdits = r.edits
	}
}

// completeFix is called when t lands. It returns nil if startFix has retained no failure.
func (r *taskRecord) completeFix(t *mission.Task) *Fix {
	var fix *Fix
	if r.unfixedFailure != nil {
		fix = &Fix{Task: t, Failure: r.unfixedFailure, FailedEdits: r.failedEdits, LandedEdits: r.edits}
	}
	r.unfixedFailure = nil
	r.failedEdits = job.Blob{}
	r.edits = job.Blob{}
	return fix
}

// computeTotals sums all attempts of t.
func (r *taskRecord) computeTotals(t *mission.Task) Totals {
	totals := Totals{Tasks: 1, Attempts: len(r.attempts)}
	if hasSucceeded(t) {
		totals.Succeeded = 1
	}
	if t.State == mission.TaskFailed {
		totals.Failed = 1
	}
	for _, attempt := range r.attempts {
		totals.Time += attempt.duration
	}
	for _, cost := range r.costByModel {
		totals.Cost = totals.Cost.Add(cost)
	}
	return totals
}

// computeTotalsByModel counts t once for each model that attempted it: as a success for the model that completed it,
// and as a failure for any other model that had a failed attempt.
func (r *taskRecord) computeTotalsByModel(t *mission.Task) totalsByName {
	byModel := totalsByName{}
	for i, attempt := range r.attempts {
		if attempt.model == "" {
			continue
		}
		totals := byModel[attempt.model]
		totals.Tasks = 1
		totals.Attempts++
		totals.Time += attempt.duration
		if attempt.failed {
			totals.Failed = 1
		}
		if i == len(r.attempts)-1 && hasSucceeded(t) {
			totals.Succeeded = 1
			totals.Failed = 0
		}
		byModel[attempt.model] = totals
	}
	for model, cost := range r.costByModel {
		byModel.add(model, Totals{Cost: cost})
	}
	return byModel
}

func hasSucceeded(t *mission.Task) bool {
	return t.State == mission.TaskLanded || t.State == mission.TaskUnchanged
}
