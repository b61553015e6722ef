package stats

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/job"
)

// Ledger accumulates the attempts and costs of each task from all events of one mission.
// The zero value is an empty ledger. It is not safe for concurrent use.
type Ledger struct {
	jobs status.JobTracker
	// tasks is keyed by task id, and has an entry for each task that has started an attempt.
	tasks map[string]*taskRecord
	// callModels maps the id of each unsettled call to its model.
	callModels map[string]string
	trials     map[categoryKey]trialLog
}

// Fix is a task that failed and later landed.
type Fix struct {
	Task    *mission.Task
	Failure *job.Failure
	// FailedEdits and LandedEdits are the edits of the failed attempt and of the one that landed.
	FailedEdits, LandedEdits job.Blob
}

// RecordEvents adds events to the ledger, and returns the fixes that they complete. m must include the events,
// and may include later ones.
func (l *Ledger) RecordEvents(m *mission.Mission, events []mission.Event) []Fix {
	if l.tasks == nil {
		l.tasks = map[string]*taskRecord{}
		l.callModels = map[string]string{}
		l.trials = map[categoryKey]trialLog{}
	}
	var fixes []Fix
	for i := range events {
		if fix := l.recordEvent(m, &events[i]); fix != nil {
			fixes = append(fixes, *fix)
		}
	}
	return fixes
}

// MarshalSnapshot encodes the ledger for a snapshot of its mission.
func (l *Ledger) MarshalSnapshot() ([]byte, error) { return binarycodec.Marshal(l) }

// UnmarshalSnapshot replaces the ledger with the result of MarshalSnapshot.
func (l *Ledger) UnmarshalSnapshot(data []byte) error { return binarycodec.Unmarshal(data, l) }

// recordEvent returns the fix that e completes, or nil.
func (l *Ledger) recordEvent(m *mission.Mission, e *mission.Event) *Fix {
	if jobRecord := l.jobs.Apply(e); jobRecord != nil && jobRecord.Kind.CountsAsAttempt() {
		if jobRecord.IsRunning() {
			l.startAttempt(m.Task(e.TaskID), jobRecord)
		} else {
			l.endAttempt(jobRecord)
		}
	}
	taskID := e.TaskID
	if running := l.jobs.Running[e.JobID]; running != nil && running.Kind == job.KindReview {
		taskID = running.TaskID // a review's calls count toward the cost of its task
	}
	record := l.tasks[taskID]
	if record == nil {
		return nil
	}
	switch p := e.Payload.(type) {
	case *mission.BudgetReserved:
		l.callModels[p.CallID] = p.Model
		if e.TaskID != "" {
			record.getLastAttempt().model = p.Model
		}
	case *mission.BudgetSettled:
		record.addCost(l.callModels[p.CallID], p.Cost)
		delete(l.callModels, p.CallID)
	case *mission.TaskStateChanged:
		if p.State == mission.TaskLanded {
			return record.completeFix(m.Task(e.TaskID))
		}
		if p.CountsTowardLimit && p.Failure.IsTaskFault() { // the attempt failed, or its change failed the gate
			l.setAttemptResult(record, false)
			record.startFix(p.Failure)
		}
	}
	return nil
}

func (l *Ledger) startAttempt(t *mission.Task, started *status.JobRecord) {
	record := l.tasks[t.ID()]
	if record == nil {
		key := getCategory(t)
		record = &taskRecord{categoryKey: key}
		l.tasks[t.ID()] = record
		switch started.ModelSelection.Code() {
		case mission.SelectionSmallModelFailing:
			l.trials[key] = append(l.trials[key], trialSkipped)
		case mission.SelectionProbe:
			l.trials[key] = append(l.trials[key], trialProbed)
		}
	}
	record.attempts = append(record.attempts, attemptRecord{usedSmallModel: started.ModelSelection.Size == sizeSmall})
}

// endAttempt counts an attempt as a success before its change has passed the gate. Otherwise the trial log would
// be biased toward failures, which are known sooner.
func (l *Ledger) endAttempt(ended *status.JobRecord) {
	record := l.tasks[ended.TaskID]
	record.getLastAttempt().duration = ended.Duration()
	record.edits = ended.Edits
	if ended.Failure == nil || ended.Failure.IsTaskFault() {
		l.setAttemptResult(record, ended.Failure == nil)
	}
}

// setAttemptResult sets or corrects the result of the task's latest attempt.
func (l *Ledger) setAttemptResult(record *taskRecord, passed bool) {
	attempt := record.getLastAttempt()
	attempt.failed = !passed
	if !attempt.usedSmallModel {
		return
	}
	key := record.categoryKey
	if attempt.trialNumber == 0 {
		l.trials[key] = append(l.trials[key], trialSucceeded)
		attempt.trialNumber = len(l.trials[key])
	}
	if !passed {
		l.trials[key][attempt.trialNumber-1] = trialFailed
	}
}
