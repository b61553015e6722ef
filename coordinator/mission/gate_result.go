package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

const (
	// A mission fails once its workers have lost maxLostGates gate runs, over at least lostGateTimeout, and finished none.
	maxLostGates    = 5
	lostGateTimeout = time.Minute
	// The gate is considered unable to pass once it has failed on the base commit maxBaseFailures times in a row, or
	// minBaseFailures times over at least baseRetryDuration. Fewer runs would let a flaky test stop many missions.
	maxBaseFailures   = 5
	minBaseFailures   = 3
	baseRetryDuration = time.Minute
)

// workspaceDifferencesHint lists why a gate can pass in the user's checkout and fail on the same commit in a job.
const workspaceDifferencesHint = "If it passes in your checkout: a workspace has no uncommitted or ignored files (see setup and copy), " +
	"none of your variables (env), no network but the project's registries (network), and none of your other files (--sandbox-read)."

// handleGateResult makes the transitions that follow from the end of the gate run j. failure is nil if it passed.
func (d *queueDriver) handleGateResult(j *Job, failure *job.Failure) {
	switch {
	case failure != nil && d.hasExceededLostGateLimit():
		d.lifecycle.abortMission(StateFailed, job.Failf(job.CauseFatal, "the gate could not be run: %s", failure.Reason), "")
	case !isGateVerdict(failure):
	case j.Purpose == PurposeUntil && d.mission.Until.RunCount == 1:
		d.lifecycle.releasePlanners()
	case j.Purpose == PurposeRollback && failure != nil:
		d.lifecycle.endRollback(failure)
	case j.Purpose == PurposeBase && j.Repo.hasBrokenBase():
		d.handleBaseFailure(j.Repo, failure)

	}
}

func (r *Repo) hasBrokenBase() bool {
	failures := &r.baseFailures
	return failures.count >= maxBaseFailures || failures.count >= minBaseFailures && failures.totalDuration >= baseRetryDuration
}

func (d *queueDriver) hasExceededLostGateLimit() bool {
	m := d.mission
	return m.lostGateCount >= maxLostGates && len(d.tracker.gateRuns) == 0 && d.writer.now.Sub(m.firstLostGateAt) >= lostGateTimeout
}

// handleBaseFailure handles a gate that cannot pass on the base commit, which is no task's fault. It drops an
// optional gate, and otherwise fails the mission.
func (d *queueDriver) handleBaseFailure(r *Repo, failure *job.Failure) {
	if r.GateIsOptional {
		d.writer.emitEvent(Event{Payload: &GateDropped{RepoName: r.Name, Failure: failure}})
		d.tracker.stopGateRuns("the gate has changed", func(j *Job) bool { return j.Repo == r && j.Purpose.testsCandidate() })
		return
	}
	reason := "the gate fails on the base commit"
	if r.Name != "" {
		reason += " of " + r.Name
	}
	reason += ", before any task: " + failure.Reason + ". " + workspaceDifferencesHint + " Otherwise fix that first"
	if !r.hasGateReport() {
		reason += "; or set gate_report, so that only new failures count; or, to make it pass, give it as until and not as the gate"
	}
	d.lifecycle.abortMission(StateFailed, &job.Failure{Cause: job.CauseFatal, Reason: reason, Detail: failure.Detail}, "")
}
