package status

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// JobRecord combines the start and end events of one job.
type JobRecord struct {
	ID      job.ID
	Kind    job.Kind
	Purpose mission.GatePurpose
	// TaskID is the job's task or, for a gate run, its suspect or last task. It is empty if there is none.
	TaskID string
	// TestedTaskIDs lists the queued tasks in the commit of a gate run.
	TestedTaskIDs []string
	// RepoName is set only for a gate run of a mission that names its repositories.
	RepoName string
	// Attempt is the number of attempts of the task that had started by then, including this job.
	Attempt        int
	Worker         string
	Slot           int
	ModelSelection mission.ModelSelection
	// StartSeq is the sequence number of the start event.
	StartSeq    int64
	StartCommit string
	Started     time.Time

	// Ended and the fields after it are zero while the job runs.
	Ended time.Time
	// Failure is nil if the job succeeded.
	Failure *job.Failure
	// TestDuration is the time that an attempt spent in its task's test command.
	TestDuration time.Duration
	// Edits apply to StartCommit. ChangeCommit is the commit that was built from them, if there is one.
	Edits        job.Blob
	ChangeCommit string
	Output       job.Blob
	Conclusion   job.Conclusion
}

// IsRunning reports whether the job has not ended.
func (r *JobRecord) IsRunning() bool { return r.Ended.IsZero() }

// Duration returns the run time of a job that has ended.
func (r *JobRecord) Duration() time.Duration { return r.Ended.Sub(r.Started) }

func newJobRecord(e *mission.Event, started *mission.JobStarted) *JobRecord {
	return &JobRecord{
		ID:             e.JobID,
		Kind:           started.Kind,
		Purpose:        started.Purpose,
		TaskID:         e.TaskID,
		TestedTaskIDs:  started.TestedTaskIDs,
		RepoName:       started.RepoName,
		Worker:         started.Worker,
		Slot:           started.Slot,
		ModelSelection: started.ModelSelection,
		StartSeq:       e.Seq,
		StartCommit:    started.StartCommit,
		Started:        e.Time,
	}
}

func (r *JobRecord) setResult(e *mission.Event, ended *mission.JobEnded) {
	r.Ended = e.Time
	r.Failure = ended.Failure
	r.TestDuration = ended.TestDuration
	r.Edits = ended.Edits
	r.Output = ended.Output
	r.Conclusion = ended.Conclusion
	if ended.Change != nil {
		r.ChangeCommit = ended.Change.Commit
	}
}

// JobTracker builds JobRecords from events, and retains only those of running jobs. The zero value is ready to use.
// Its fields are exported for serialization.
type JobTracker struct {
	Running map[job.ID]*JobRecord
	// AttemptCounts is keyed by task id.
	AttemptCounts map[string]int
}

// Apply returns the record of the job that e starts or ends. It returns nil for any other event, and for the end
// of a job whose start it has not seen. Both events of a job return the same pointer.
func (t *JobTracker) Apply(e *mission.Event) *JobRecord {
	switch payload := e.Payload.(type) {
	case *mission.JobStarted:
		record := newJobRecord(e, payload)
		record.Attempt = t.AttemptCounts[record.TaskID]
		if record.Kind.CountsAsAttempt() {
			record.Attempt++
		}
		t.addRecord(record)
		return record
	case *mission.JobEnded:
		record := t.Running[e.JobID]
		if record != nil {
			record.setResult(e, payload)
			delete(t.Running, e.JobID)
		}
		return record
	}
	return nil
}

func (t *JobTracker) addRecord(record *JobRecord) {
	if t.Running == nil {
		t.Running = map[job.ID]*JobRecord{}
	}
	if t.AttemptCounts == nil {
		t.AttemptCounts = map[string]int{}
	}
	t.AttemptCounts[record.TaskID] = record.Attempt
	if record.IsRunning() {
		t.Running[record.ID] = record
	}
}
