package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// gateHandler is the jobHandler for job.KindGate.
type gateHandler struct{}

func (gateHandler) applyStarted(m *Mission, j *Job, _ *Event) {
	j.baseline = j.Repo.Tests.Results
	m.GateRunCount++
}

func (gateHandler) applyEnded(m *Mission, j *Job, e *Event, ended *JobEnded) {
	m.applyGateRunEnded(j, e, ended)
}

func (gateHandler) buildPayload(c *jobController, j *Job) job.Payload {
	payload := &job.GatePayload{Commands: c.gates.listCommands(j), Report: buildReportConfig(j), IsUntilCheck: j.Purpose == PurposeUntil}
	if payload.IsUntilCheck {
		payload.InconclusiveCommits = j.Repo.listInconclusiveCommits()
	}
	return payload
}

func (gateHandler) getTimeout(j *Job) time.Duration {
	return time.Duration(j.Repo.Settings.GateTimeout)
}

func (gateHandler) validateResult(j *Job, _ job.Result, _ *Change) *job.Failure {
	if _, stale := j.CheckBaseline(); stale {
		return job.Failf(job.CauseInterrupted, "the tests on the branch changed during the gate run, so it runs again")
	}
	return nil
}

func (gateHandler) handleEnd(c *jobController, j *Job, failure *job.Failure) {
	c.queues.handleGateResult(j, failure)
}
