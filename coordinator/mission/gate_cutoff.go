package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// A change that hangs the gate would hold every change that is tested with it for the whole gate_timeout. So a run is cut
// off once it has taken much longer than any before it. That blames no change: the suspects are split as after a failure,
// and the last one gets the whole timeout, in a run of its own.
const (
	cutOffFactor = 5
	// minCutOff allows for a cold cache and a busy machine. It is reduced to a quarter of a short gate_timeout.
	minCutOff = 30 * time.Second
	// maxUncalibratedDuration is how long the first run may take before the base is gated too, to learn a normal duration.
	maxUncalibratedDuration = 5 * time.Minute
	maxCutOffDoublings      = 10
)

// gateTimings holds the durations of a repository's gate runs.
type gateTimings struct {
	// latest and longest cover the runs that ended by themselves.
	latest, longest time.Duration
	// cutOffCount counts the runs that were cut off since one last passed.
	cutOffCount int
}

// getCutOff returns how long a run on the merge queue may take, or zero if no run has passed yet. It doubles with each
// run that is cut off, so a gate that has become slow loses less than two runs' time.
func (r *Repo) getCutOff() time.Duration {
	if !r.BasePassed {
		return 0
	}
	cutOff := cutOffFactor * r.timings.longest
	if r.hasGateReport() {
		cutOff *= job.MaxReportRuns
	}
	cutOff = max(cutOff, min(minCutOff, time.Duration(r.Settings.GateTimeout)/4))
	return cutOff << min(r.timings.cutOffCount, maxCutOffDoublings)
}

// isOverdueWithoutCutOff reports whether j may hang while its repository has no cut-off.
func (j *Job) isOverdueWithoutCutOff(now time.Time) bool {
	return j.Purpose.testsCandidate() && now.Sub(j.StartedAt) > min(maxUncalibratedDuration, time.Duration(j.Repo.Settings.GateTimeout)/4)
}

// cutOffGateRuns stops the runs on the merge queues that have exceeded their repository's cut-off.
func (c *jobController) cutOffGateRuns() {
	for _, j := range slices.Clone(c.tracker.gateRuns) {
		cutOff := j.Repo.getCutOff()
		if cutOff == 0 || !j.Purpose.testsCandidate() || c.tracker.timers[j.ID].activeDuration <= cutOff {
			continue
		}
		isTestedApart := j.Purpose == PurposeIsolation && j.Repo.Queue.HasHung(j.Task.ID())
		if !isTestedApart && !j.Repo.Queue.IsObsolete(j.run) {
			const format = "the gate was cut off after %s, since no earlier run took over %s"
			c.tracker.stopJob(j, job.Failf(job.CauseTaskFailed, format, cutOff.Round(time.Millisecond), j.Repo.timings.longest.Round(time.Millisecond)))
		}
	}
}
