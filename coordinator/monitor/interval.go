package monitor

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// intervalKind is what an interval measures. Span ids are derived from its values, so they must not change.
type intervalKind int

const (
	missionInterval intervalKind = iota
	taskInterval
	stateInterval
	jobInterval
	callInterval
)

// intervalID identifies an interval by its first event, so that all owners of a mission assign the same id.
// The zero value is the parent of a mission interval.
type intervalID struct {
	seq  int64
	kind intervalKind
}

// interval is the time between two events of a mission. Each becomes a span and a histogram sample.
type interval struct {
	intervalID
	parent    intervalID
	startTime time.Time
	// name is the task state, the job kind or the model, depending on kind.
	name   string
	taskID string
	// job is set for a jobInterval.
	job *status.JobRecord

	// The remaining fields are set when the interval ends.
	endTime time.Time
	// outcome is the terminal state of a mission or a task, or job.Failure.Outcome of a job.
	outcome       string
	failed        bool
	failureReason string
	// cost is set for a callInterval.
	cost job.Cost
	// landedCommit is set for the interval of a landed task, and gate is the gate run that landed it, if any.
	landedCommit string
	gate         intervalID
}

func newInterval(e *mission.Event, kind intervalKind, parent intervalID, name string) *interval {
	return &interval{intervalID: intervalID{e.Seq, kind}, parent: parent, startTime: e.Time, name: name, taskID: e.TaskID}
}

// getDuration is never negative, although the clocks of two owners may differ.
func (i *interval) getDuration() time.Duration { return max(0, i.endTime.Sub(i.startTime)) }

// markFailed accepts a nil failure, as for a mission that failed because its tasks did.
func (i *interval) markFailed(failure *job.Failure) {
	i.failed = true
	if failure != nil {
		i.failureReason = failure.Reason
	}
}
