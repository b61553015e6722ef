package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/scheduler"
	"github.com/muster/muster/shared/job"
)

const (
	// TickInterval is how often the caller calls Tick.
	TickInterval = 500 * time.Millisecond
	// maxTickGap is the longest normal interval between ticks. A longer one means that this process was
	// suspended, and could not receive heartbeats.
	maxTickGap = 5 * time.Second
	// timeoutGrace is how long after a job's timeout, which its worker enforces, the coordinator abandons the job.
	// It leaves time to fetch and check out a large repository.
	timeoutGrace = 10 * time.Minute
	// offerRepublishInterval is how often an open offer is published again, in case the work queue lost it.
	offerRepublishInterval = 30 * time.Second
)

// RecordHeartbeat records that j is alive, and any change in its wait or its saved progress.
func (sm *StateMachine) RecordHeartbeat(now time.Time, j *Job, heartbeat job.Heartbeat) {
	sm.writer.now = now
	sm.tracker.timers[j.ID].lastHeartbeatAt = now
	taskID := ""
	if j.Kind.ExecutesTask() {
		taskID = j.Task.ID()
	}
	if wait := heartbeat.Wait; wait.Reason != j.Wait.Reason || !wait.Until.Equal(j.Wait.Until) {
		wait.Until = wait.Until.UTC()
		sm.writer.emitEvent(Event{TaskID: taskID, JobID: j.ID, Payload: &JobWaiting{Wait: wait}})
	}
	if !heartbeat.Saved || taskID == "" {
		return
	}
	if progress := j.Task.nextAttempt.progress; progress == nil || progress.jobID != j.ID {
		sm.writer.emitEvent(Event{TaskID: taskID, JobID: j.ID, Payload: &JobSaved{}})
	}
}

// Tick enforces the timeouts of jobs and offers.
func (sm *StateMachine) Tick(now time.Time) {
	sm.writer.now = now
	sm.controller.enforceJobTimeouts()
	sm.controller.cutOffGateRuns()
	sm.gates.capacity.removeExpiredWorkers(now)
	if sm.State == StateRunning {
		sm.controller.expireTaskOffers()
		sm.controller.expireGateOffers()
		sm.controller.expireReviewOffers()
	}
	sm.dispatcher.scheduler.RepublishOffers(now, offerRepublishInterval)
}

func (c *jobController) enforceJobTimeouts() {
	now := c.writer.now
	elapsed := now.Sub(c.lastTickAt)
	c.lastTickAt = now
	for _, j := range c.mission.listJobs() {
		switch timer := c.tracker.timers[j.ID]; {
		case timer == nil: // an earlier iteration ended the job
		case elapsed > maxTickGap:
			timer.lastHeartbeatAt = now
		case now.Sub(timer.lastHeartbeatAt) > job.HeartbeatTimeout:
			c.abandonJob(j, job.Failf(job.CauseWorkerLost, "worker %s went silent", j.Worker))
		case j.Wait.Reason == "":
			timer.activeDuration += elapsed
			if timer.activeDuration > j.getMaxDuration()+timeoutGrace {
				c.abandonJob(j, job.Failf(job.CauseWorkerLost, "worker %s did not end the job at its timeout", j.Worker))
			}
		}
	}
}

// getMaxDuration returns how long the job may take with its hooks and its reruns, each of which has its own timeout.
func (j *Job) getMaxDuration() time.Duration {
	settings := &j.Repo.Settings
	hookRunCount := job.MaxSetupRuns*boolToInt(settings.Setup != "") + boolToInt(settings.Before != "") + boolToInt(settings.After != "")
	runDuration := j.getHandler().getTimeout(j) + time.Duration(hookRunCount)*time.Duration(settings.GateTimeout)
	if j.Kind == job.KindGate && j.Repo.hasGateReport() {
		return runDuration * job.MaxReportRuns
	}
	return runDuration
}

// expireTaskOffers ends the tasks that have waited for a worker for their whole TTL. The tasks that are offered
// next have waited too, so it repeats until none has expired.
func (c *jobController) expireTaskOffers() {
	for {
		expiredIDs := c.scheduler.ListExpiredTasks(c.writer.now)
		for _, t := range c.mission.getTasks(expiredIDs) {
			if c.scheduler.IsOffered(t.ID()) {
				c.lifecycle.terminateTask(t, TaskExpired, job.Failf(job.CauseWorkerLost, "no worker took it within %s", t.Spec.GetTTL()))
			}
		}
		c.offerTasks()
		if len(expiredIDs) == 0 {
			return
		}
	}
}

// expireGateOffers fails the mission if it needs a gate run, and no worker has claimed one within the TTL.
func (c *jobController) expireGateOffers() {
	if !c.scheduler.HasExpiredGateOffer(c.writer.now) {
		return
	}
	c.scheduler.CloseAllGateOffers()
	if len(c.tracker.gateRuns) == 0 && len(c.gates.selectRuns(1)) > 0 {
		c.lifecycle.abortMission(StateFailed, job.Failf(job.CauseFatal, "no worker took a gate run within %s", scheduler.GateOfferTTL), "")
	}
}
