package monitor

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// timeline converts a mission's events to intervals. It retains only the open ones.
type timeline struct {
	mission *interval
	// tasks and states are keyed by task id, and calls by call id.
	tasks, states, calls map[string]*interval
	jobs                 map[job.ID]*interval
	jobTracker           status.JobTracker
	// lastPassedGate is the latest gate run that passed, or nil.
	lastPassedGate *interval
	// passedGates has the latest gate run that passed with each queued task, by task id.
	passedGates map[string]intervalID
}

func newTimeline() *timeline {
	return &timeline{
		tasks: map[string]*interval{}, states: map[string]*interval{}, calls: map[string]*interval{}, jobs: map[job.ID]*interval{},
		passedGates: map[string]intervalID{},
	}
}

func (l *timeline) isEmpty() bool { return l.mission == nil && len(l.tasks)+len(l.jobs) == 0 }

// applyEvent returns the intervals that e ends.
func (l *timeline) applyEvent(e *mission.Event) []*interval {
	if record := l.jobTracker.Apply(e); record != nil {
		return l.applyJobRecord(e, record)
	}
	switch p := e.Payload.(type) {
	case *mission.Created:
		l.openMission(e)
	case *mission.StateChanged:
		return l.applyMissionTransition(e, p)
	case *mission.TaskAdded:
		return l.applyTaskTransition(e, &mission.TaskStateChanged{State: mission.TaskPending})
	case *mission.TaskStateChanged:
		return l.applyTaskTransition(e, p)
	case *mission.BudgetReserved:
		if parent := l.jobs[e.JobID]; parent != nil {
			l.calls[p.CallID] = newInterval(e, callInterval, parent.intervalID, p.Model)
		}
	case *mission.BudgetSettled:
		if call := closeInterval(l.calls, p.CallID, e.Time); call != nil {
			call.cost = p.Cost
			return []*interval{call}
		}
	}
	return nil
}

// applyJobRecord handles the event that starts or ends record.
func (l *timeline) applyJobRecord(e *mission.Event, record *status.JobRecord) []*interval {
	if record.StartSeq == e.Seq {
		started := newInterval(e, jobInterval, l.findParent(e), string(record.Kind))
		started.job = record
		l.jobs[record.ID] = started
		return nil
	}
	ended := closeInterval(l.jobs, record.ID, e.Time)
	ended.outcome = record.Failure.Outcome()
	if failure := record.Failure; failure != nil && failure.Cause != job.CauseInterrupted && failure.Cause != job.CauseQuestion {
		ended.markFailed(failure)
	}
	if record.Kind == job.KindGate && record.Failure == nil {
		l.lastPassedGate = ended
		for _, taskID := range record.TestedTaskIDs {
			l.passedGates[taskID] = ended.intervalID
		}
	}
	return []*interval{ended}
}

func (l *timeline) applyMissionTransition(e *mission.Event, p *mission.StateChanged) []*interval {
	if !p.State.IsTerminal() {
		l.openMission(e)
		return nil
	}
	ended := l.mission
	if ended == nil {
		return nil
	}
	l.mission = nil
	ended.endTime = e.Time
	ended.outcome = string(p.State)
	if p.State == mission.StateFailed {
		ended.markFailed(p.Failure)
	}
	return []*interval{ended}
}

func (l *timeline) applyTaskTransition(e *mission.Event, p *mission.TaskStateChanged) []*interval {
	var ended []*interval
	if previousState := closeInterval(l.states, e.TaskID, e.Time); previousState != nil {
		ended = append(ended, previousState)
	}
	if !p.State.IsTerminal() {
		if l.tasks[e.TaskID] == nil {
			l.tasks[e.TaskID] = newInterval(e, taskInterval, l.openMission(e), "")
		}
		l.states[e.TaskID] = newInterval(e, stateInterval, l.findParent(e), string(p.State))
		return ended
	}
	task := closeInterval(l.tasks, e.TaskID, e.Time)
	if task == nil {
		return ended
	}
	task.outcome = string(p.State)
	task.landedCommit = p.LandedCommit
	if p.State == mission.TaskFailed || p.State == mission.TaskExpired {
		task.markFailed(p.Failure)
	}
	if p.State == mission.TaskLanded {
		task.gate = l.passedGates[e.TaskID]
	}
	delete(l.passedGates, e.TaskID)
	// Logs of earlier releases do not list the tasks of a gate run. There a landing has the time of the result that caused it.
	if p.State == mission.TaskLanded && task.gate == (intervalID{}) && l.lastPassedGate != nil && l.lastPassedGate.endTime.Equal(e.Time) {
		task.gate = l.lastPassedGate.intervalID
	}
	return append(ended, task)
}

// openMission returns the open mission interval, and starts one at e if there is none, as after a retry or a rollback.
func (l *timeline) openMission(e *mission.Event) intervalID {
	if l.mission == nil {
		l.mission = &interval{intervalID: intervalID{e.Seq, missionInterval}, startTime: e.Time}
	}
	return l.mission.intervalID
}

// findParent returns the open interval of the event's task, or else that of the mission.
func (l *timeline) findParent(e *mission.Event) intervalID {
	if task := l.tasks[e.TaskID]; task != nil {
		return task.intervalID
	}
	return l.openMission(e)
}

// closeInterval removes an interval from open, and sets its end time. It returns nil if open lacks key.
func closeInterval[K comparable](open map[K]*interval, key K, endTime time.Time) *interval {
	closed := open[key]
	if closed != nil {
		closed.endTime = endTime
		delete(open, key)
	}
	return closed
}
