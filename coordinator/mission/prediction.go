package mission

import (
	"cmp"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// ModelSelection is the model size for an attempt whose model is auto. Each provider has a model of each size.
type ModelSelection struct {
	Size   string `json:"size"`
	Reason string `json:"why"`
}

// FindTaskNeedingModel returns the task that ClaimJob would start for claim, if the caller must select its model
// size. Otherwise it returns nil. It changes nothing.
func (sm *StateMachine) FindTaskNeedingModel(claim job.Claim) *Task {
	taskID, found := sm.dispatcher.scheduler.SelectTask(claim.Task)
	if !found || sm.HasHandled(claim.ID) {
		return nil
	}
	if t := sm.tasksByID[taskID]; sm.usesAutoModel(t) && !t.canContinue() {
		return t
	}
	return nil
}

// usesAutoModel reports whether the task's next job has a ModelSelection.
func (m *Mission) usesAutoModel(t *Task) bool {
	return t.Spec.UsesModel() && t.getNextJobKind().CountsAsAttempt() && cmp.Or(t.Spec.Model, m.Settings.Model) == spec.AutoModel
}

// DurationEstimator returns how long an attempt of t is likely to take. Only the ratios between tasks matter.
// It is called for each task, also when a planner adds one, and must depend only on the task's spec and repository.
type DurationEstimator func(t *Task) time.Duration

// SetDurationEstimator weights the tasks' ranks by their estimated durations, and orders the ready tasks again.
func (sm *StateMachine) SetDurationEstimator(estimateDuration DurationEstimator) {
	sm.dispatcher.estimateDuration = estimateDuration
	sm.dispatcher.resetRanking()
	sm.dispatcher.rescheduleReadyTasks()
}

// EstimateQueueTime returns how long the gate runs for the changes that are queued now will take.
func (m *Mission) EstimateQueueTime() time.Duration {
	runCounts := map[*Repo]int{}
	for _, j := range m.Jobs {
		runCounts[j.Repo] += boolToInt(j.Kind == job.KindGate)
	}
	var longest time.Duration
	for _, r := range m.Repos {
		if r.Queue.Len() > 0 {
			runTimes := r.Queue.EstimateRunTimes(max(1, runCounts[r]))
			longest = max(longest, time.Duration(runTimes)*cmp.Or(m.LastGateDuration, r.timings.latest))
		}
	}
	return longest
}
