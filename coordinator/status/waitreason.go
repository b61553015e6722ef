package status

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// waitDescriber produces the WaitingFor texts of a mission and its tasks. Each text completes "waiting for".
type waitDescriber struct {
	mission *mission.Mission
	// hasWorker is nil if the workers are unknown.
	hasWorker   func(job.WorkerClass) bool
	lockHolders map[*mission.Repo]*pathset.Index[*mission.Task]
	// getOrderWaits returns the result of describeOrderWaits, which it computes once.
	getOrderWaits func() map[*mission.Task]string
	// stages has the stage of each queued change, by task ID.
	stages map[string]mergequeue.Stage
	// gateSuffix describes the wait of one running gate job, or is empty.
	gateSuffix string
}

var gateWaitsByStage = map[mergequeue.Stage]string{
	"":                         "the gate", // the task is mission.TaskVerifying
	mergequeue.StageScreening:  "the gate",
	mergequeue.StageSuspect:    "the gate to show whether it caused a failed run",
	mergequeue.StageConfirming: "the gate to confirm it, after a run that passed",
}

func newWaitDescriber(m *mission.Mission, hasWorker func(job.WorkerClass) bool) *waitDescriber {
	w := &waitDescriber{mission: m, hasWorker: hasWorker, lockHolders: map[*mission.Repo]*pathset.Index[*mission.Task]{}}
	w.getOrderWaits = sync.OnceValue(func() map[*mission.Task]string { return describeOrderWaits(m) })
	w.stages = map[string]mergequeue.Stage{}
	for _, repo := range m.Repos {
		maps.Copy(w.stages, repo.Queue.GetStages())
		w.lockHolders[repo] = new(pathset.Index[*mission.Task])
	}
	for _, j := range m.Jobs {
		if j.Kind.ExecutesTask() {
			w.lockHolders[j.Repo].Add(j.Task, m.ListLocks(j.Task))
		} else if j.Kind == job.KindGate && j.Wait.Reason != "" {
			// max makes the choice independent of the map's iteration order.
			w.gateSuffix = max(w.gateSuffix, ", and a gate run waits for "+DescribeJobWait(j.Wait))
		}
	}
	return w
}

func (w *waitDescriber) describeMission() string {
	m := w.mission
	switch {
	case m.Interrupted:
		return DescribeResumeWait(m.ID)
	case m.IsWaitingForDailyBudget():
		return DescribeDailyWait(m.DailyWait)
	case m.IsRollingBack():
		return w.describeGateWait("the gate to pass the rollback")
	case m.IsAwaitingGoalReview():
		return w.describeGoalReviewWait()
	case m.IsAwaitingUntil(), m.State == mission.StateRunning && m.Settings.Until != "" && m.IsIdle():
		return w.describeGateWait("the until command")
	}
	return ""
}

func (w *waitDescriber) describeTask(t *mission.Task) string {
	if t.State == mission.TaskRunning {
		return DescribeJobWait(t.Job.Wait)
	}
	switch w.mission.GetWaitReason(t) {
	case mission.WaitBlockingTask:
		return "task " + t.BlockedOn.ID() + ", which changes the same files"
	case mission.WaitUnapprovedPlan:
		return "the plan of " + w.mission.FindUnapprovedPlanner(t).ID() + " to be approved"
	case mission.WaitUntilResult:
		return "the until command"
	case mission.WaitDependencies:
		return job.SummarizeNames(t.ListUnmetDependencies())
	case mission.WaitPlanners:
		return "the planners"
	case mission.WaitWorker:
		return w.describeSchedulingWait(t)
	case mission.WaitBaseCheck:
		return w.describeGateWait("the gate to pass on the base commit")
	case mission.WaitBaseline:
		return w.describeGateWait("the gate to find which tests fail on the base")
	case mission.WaitGate:
		return w.describeGateWait(gateWaitsByStage[w.stages[t.ID()]])
	case mission.WaitReview:
		return w.describeReviewWait(t)
	case mission.WaitBaseCandidate:
		return w.describeGateWait("the gate to judge the queued work that it started from")
	case mission.WaitChangeApproval, mission.WaitPlanApproval, mission.WaitAnswer, mission.WaitBudget, mission.WaitReviewDecision:
		return DescribePendingAction(t.PendingAction())
	}
	return ""
}

// describeGateWait appends to reason what delays the gate runs, if anything does.
func (w *waitDescriber) describeGateWait(reason string) string {
	if w.hasWorker != nil && !w.hasWorker(job.GateClass) {
		return reason + ", but no worker runs gates"
	}
	return reason + w.gateSuffix
}

func (w *waitDescriber) describeSchedulingWait(t *mission.Task) string {
	m := w.mission
	if m.State == mission.StatePaused || m.Interrupted {
		return "the mission to be resumed"
	}
	if m.IsWaitingForDailyBudget() && m.GetWorkerClass(t) != job.CommandClass {
		return DescribeDailyWait(m.DailyWait)
	}
	for _, pattern := range m.ListLocks(t) {
		if holder, isLocked := w.lockHolders[t.Repo].Find(pattern); isLocked {
			return fmt.Sprintf("%s, which task %s holds", pattern, holder.ID())
		}
	}
	if reason := w.getOrderWaits()[t]; reason != "" {
		return reason
	}
	switch {
	case m.IsBacklogged():
		return "the gate to catch up with the queue"
	case w.hasWorker != nil && !w.hasWorker(m.GetWorkerClass(t)):
		return describeMissingWorker(m, t)
	case w.hasWorker != nil && len(m.Jobs) == 0:
		return "a worker to take it: muster fleet shows whether they are busy or unfit"
	}
	return "a free slot"
}

func describeMissingWorker(m *mission.Mission, t *mission.Task) string {
	if m.GetWorkerClass(t) == job.CommandClass {
		return "a worker: none is running"
	}
	role := "worker"
	if t.IsPlanner && m.Settings.Agent == spec.BuiltinAgent { // external agents plan on workers
		role = "planner"
	}
	return fmt.Sprintf("a %s that has the agent %s and a key for the model %s: none is running",
		role, cmp.Or(t.Spec.Agent, m.Settings.Agent), cmp.Or(t.Spec.Model, m.Settings.Model))
}

// DescribeResumeWait returns the WaitingFor text of a mission that no process runs.
func DescribeResumeWait(missionID string) string {
	return "a process to run it: muster resume " + missionID
}

// DescribeJobWait returns the reason of a running job's wait, with its end time if that is known.
func DescribeJobWait(wait job.Wait) string {
	if wait.Until.IsZero() {
		return wait.Reason
	}
	return wait.Reason + ", until " + wait.Until.Local().Format(time.TimeOnly)
}
