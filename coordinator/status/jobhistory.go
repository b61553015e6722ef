package status

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// JobHistory retains the JobRecord of every job. The zero value is an empty history.
type JobHistory struct {
	records []*JobRecord
	tracker JobTracker
}

// Apply adds e to the history, and returns the same record as JobTracker.Apply.
func (h *JobHistory) Apply(e *mission.Event) *JobRecord {
	record := h.tracker.Apply(e)
	if record != nil && record.StartSeq == e.Seq {
		h.records = append(h.records, record)
	}
	return record
}

// Records returns all records in start order. A later Apply modifies those of running jobs.
func (h *JobHistory) Records() []*JobRecord { return h.records }

// JobLog is a job with its output, as the logs command shows it.
type JobLog struct {
	ID      job.ID              `json:"attempt_id"`
	Kind    job.Kind            `json:"kind"`
	Purpose mission.GatePurpose `json:"purpose,omitempty"`
	// Attempt numbers the task's attempts from 1.
	Attempt int          `json:"attempt"`
	Worker  string       `json:"worker"`
	Started time.Time    `json:"started"`
	Ended   time.Time    `json:"ended,omitzero"`
	Failure *job.Failure `json:"failure,omitempty"`
	Output  string       `json:"output"`
	// Summary and FinishStatus are what the job's agent or planner reported.
	Summary      string           `json:"summary,omitempty"`
	FinishStatus job.FinishStatus `json:"finish_status,omitempty"`
}

// NewJobLog combines a record with the job's output.
func NewJobLog(record *JobRecord, output string) JobLog {
	return JobLog{
		ID:           record.ID,
		Kind:         record.Kind,
		Purpose:      record.Purpose,
		Attempt:      record.Attempt,
		Worker:       record.Worker,
		Started:      record.Started,
		Ended:        record.Ended,
		Failure:      record.Failure,
		Output:       output,
		Summary:      record.Conclusion.Summary,
		FinishStatus: record.Conclusion.Status,
	}
}

// JobSpan is the interval for which a job occupied a worker's slot.
type JobSpan struct {
	ID          job.ID              `json:"attempt_id"`
	Kind        job.Kind            `json:"kind"`
	Purpose     mission.GatePurpose `json:"purpose,omitempty"`
	TaskID      string              `json:"task_id,omitempty"`
	Worker      string              `json:"worker"`
	Slot        int                 `json:"slot"`
	Started     time.Time           `json:"started"`
	Ended       time.Time           `json:"ended,omitzero"`
	TestSeconds float64             `json:"test_seconds,omitempty"`
	// TestedTaskIDs lists the queued tasks in the commit of a gate run.
	TestedTaskIDs []string `json:"tasks,omitempty"`
	// Cause is empty unless the job failed.
	Cause job.Cause `json:"cause,omitempty"`
}

func newJobSpan(record *JobRecord) *JobSpan {
	span := &JobSpan{
		ID:            record.ID,
		Kind:          record.Kind,
		Purpose:       record.Purpose,
		TaskID:        record.TaskID,
		Worker:        record.Worker,
		Slot:          record.Slot,
		Started:       record.Started,
		Ended:         record.Ended,
		TestedTaskIDs: record.TestedTaskIDs,
		TestSeconds:   record.TestDuration.Seconds(),
	}
	if record.Failure != nil {
		span.Cause = record.Failure.Cause
	}
	return span
}
