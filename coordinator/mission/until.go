package mission

import "github.com/muster/muster/shared/job"

// UntilState tracks the until command, which tests whether the goal is met. It runs before the planners, which
// receive its output, and again whenever no work is left and a head has moved.
type UntilState struct {
	// RunCount counts the runs that gave a result. Failure is the latest result, if that was a failure.
	RunCount int
	Failure  *job.Failure

	// headVersion is Mission.HeadVersion when the latest run started.
	headVersion int
}

// HasPassed reports whether the latest run passed.
func (u *UntilState) HasPassed() bool { return u.RunCount > 0 && u.Failure == nil }

func (u *UntilState) recordResult(j *Job, failure *job.Failure) {
	u.RunCount++
	u.Failure = failure
	u.headVersion = j.headVersion
}

// IsGoalUnverified reports whether the mission met its goal, and a rollback has since reverted some of that work.
func (m *Mission) IsGoalUnverified() bool {
	if m.State != StateSucceeded || m.PlanOnly {
		return false
	}
	return m.Settings.Until != "" && !m.Until.HasPassed() || m.HasGoalReview() && m.GetGoalOutcome() != ReviewApproved
}

// IsAwaitingUntil reports whether the planners wait for the first run of the until command.
func (m *Mission) IsAwaitingUntil() bool {
	return m.Settings.Until != "" && m.Until.RunCount == 0 && m.IsPlanning()
}

// hasNoWorkLeft reports whether every task that is meant to run has ended, or depends on one that cannot run.
func (m *Mission) hasNoWorkLeft() bool {
	return !m.PlanOnly && m.IsIdle() && !m.hasTaskInState(TaskWaiting)
}

// isUntilDue reports whether the until command should be running now.
func (m *Mission) isUntilDue() bool {
	if m.Settings.Until == "" || m.IsRollingBack() {
		return false
	}
	isResultStale := m.Until.RunCount == 0 || m.Until.headVersion != m.headVersion
	return m.IsAwaitingUntil() || m.hasNoWorkLeft() && isResultStale
}

// releasePlanners handles the first result of the until command. If it already passes, the planners do not run, unless a
// user has asked for them.
func (l *lifecycle) releasePlanners() {
	for _, t := range l.mission.Tasks {
		switch {
		case !t.IsPlanner || t.State != TaskPending:
		case l.mission.Until.HasPassed() && l.mission.Planning.Round == 1:
			l.transitionTask(t, TaskStateChanged{State: TaskUnchanged})
		default:
			l.reconcileTask(t)
		}
	}
}
