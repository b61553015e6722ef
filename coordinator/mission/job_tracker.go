package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// jobTracker emits the events that start and end jobs, and indexes the running jobs. It leaves their tasks' states
// to the caller.
type jobTracker struct {
	mission       *Mission
	writer        *eventWriter
	timers        map[job.ID]*jobTimer
	jobsByClaimID map[string]*Job
	// gateRuns lists the running gate jobs in the order of their start, and queueRuns those on a merge queue.
	gateRuns  []*Job
	queueRuns map[*Repo][]*mergequeue.Run
	// checkedVersions has the version of each merge queue at which none of its runs was obsolete.
	checkedVersions map[*Repo]int
	stoppedJobs     []job.ID
}

// jobTimer holds what a running job's timeouts are measured by. It restarts when the mission changes owner.
type jobTimer struct {
	lastHeartbeatAt time.Time
	// activeDuration excludes the time for which the job reported a wait.
	activeDuration time.Duration
}

func newJobTracker(m *Mission, writer *eventWriter) *jobTracker {
	return &jobTracker{
		mission: m, writer: writer,
		timers: map[job.ID]*jobTimer{}, jobsByClaimID: map[string]*Job{}, queueRuns: map[*Repo][]*mergequeue.Run{},
		checkedVersions: map[*Repo]int{},
	}
}

// startJob completes started from claim, and emits it.
func (jt *jobTracker) startJob(claim job.Claim, taskID string, started *JobStarted) *Job {
	jobID := jt.mission.LastJobID + 1
	started.ClaimID = claim.ID
	started.Worker = claim.Worker
	started.Slot = claim.Slot
	jt.writer.emitEvent(Event{TaskID: taskID, JobID: jobID, Payload: started})
	j := jt.mission.Jobs[jobID]
	jt.trackJob(j)
	return j
}

func (jt *jobTracker) trackJob(j *Job) {
	jt.timers[j.ID] = &jobTimer{lastHeartbeatAt: jt.writer.now}
	jt.jobsByClaimID[j.ClaimID] = j
	if j.Kind == job.KindGate {
		jt.gateRuns = append(jt.gateRuns, j)
	}
	if j.Purpose.testsCandidate() {
		jt.queueRuns[j.Repo] = append(jt.queueRuns[j.Repo], &j.run)
	}
}

// endJob emits ended. A model call that the job has not settled may have been billed, so it is charged in full.
func (jt *jobTracker) endJob(j *Job, ended *JobEnded) {
	for _, callID := range jt.mission.Budget.ListOpenCalls(j.ID) {
		settleCall(jt.writer, job.Usage{CallID: callID, Unknown: true})
	}
	if j.Purpose.testsCandidate() && ended.Failure != nil && isGateVerdict(ended.Failure) {
		ended.FailedTaskIDs = j.ListTestedTaskIDs()
	}
	e := Event{JobID: j.ID, Payload: ended}
	if j.Task != nil {
		e.TaskID = j.Task.ID()
	}
	jt.writer.emitEvent(e)

	delete(jt.timers, j.ID)
	delete(jt.jobsByClaimID, j.ClaimID)
	if j.Kind == job.KindGate {
		jt.gateRuns = removeItem(jt.gateRuns, j)
	}
	if j.Purpose.testsCandidate() {
		jt.queueRuns[j.Repo] = removeItem(jt.queueRuns[j.Repo], &j.run)
	}
}

// stopJob ends a job without a result, and has its worker notified.
func (jt *jobTracker) stopJob(j *Job, failure *job.Failure) {
	jt.endJob(j, &JobEnded{Stopped: true, Failure: failure})
	jt.stoppedJobs = append(jt.stoppedJobs, j.ID)
}

// stopGateRuns stops the gate runs for which isSelected returns true. reason is stored with each.
func (jt *jobTracker) stopGateRuns(reason string, isSelected func(*Job) bool) {
	var selected []*Job
	for _, j := range jt.gateRuns {
		if isSelected(j) {
			selected = append(selected, j)
		}
	}
	for _, j := range selected {
		jt.stopJob(j, &job.Failure{Cause: job.CauseInterrupted, Reason: reason})
	}
}

// obsoleteGateRunReason is stored for a gate run whose result can no longer matter.
const obsoleteGateRunReason = "its verdict is no longer needed"

func (jt *jobTracker) stopObsoleteGateRuns() {
	jt.stopGateRuns(obsoleteGateRunReason, func(j *Job) bool {
		switch j.Purpose {
		case PurposeQueue, PurposeScreening, PurposeIsolation:
			return j.Repo.Queue.Version() != jt.checkedVersions[j.Repo] && j.Repo.Queue.IsObsolete(j.run)
		case PurposeBase:
			return j.Commit != j.Repo.Head || j.Repo.BasePassed && !j.Repo.needsBaseRunForBlame()
		case PurposeRollback:
			return !jt.mission.IsRollingBack()
		}
		return false
	})
	for _, r := range jt.mission.Repos {
		jt.checkedVersions[r] = r.Queue.Version()
	}
}

// getQueueRuns returns the gate runs on the merge queue of r. The result is read-only, and valid until a job starts or ends.
func (jt *jobTracker) getQueueRuns(r *Repo) []*mergequeue.Run { return jt.queueRuns[r] }

func (jt *jobTracker) takeStoppedJobs() []job.ID {
	jobIDs := jt.stoppedJobs
	jt.stoppedJobs = nil
	return jobIDs
}
