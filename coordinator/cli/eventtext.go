package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// describeEvent returns the progress line for event, or "" if event is not reported.
func describeEvent(m *mission.Mission, event *mission.Event) string {
	switch payload := event.Payload.(type) {
	case *mission.TaskAdded:
		if event.ParentID != "" {
			return fmt.Sprintf("%s planned: %s", event.TaskID, payload.Spec.Title)
		}
	case *mission.JobStarted:
		if payload.Kind == job.KindReview && event.TaskID == "" {
			return "The tasks have ended, so the goal is being reviewed"
		}
	case *mission.JobWaiting:
		if payload.Wait.Reason != "" {
			return fmt.Sprintf("%s waits for %s", cmp.Or(event.TaskID, "A gate run or a review"), status.DescribeJobWait(payload.Wait))
		}
	case *mission.BudgetReserved:
		if payload.MaxCost.Money == 0 && m.Settings.Budget.USD > 0 && m.Budget.Used.Tokens == 0 {
			return "No price is known for " + payload.Model + ", so only the cap in tokens limits it"
		}
	case *mission.DailyWaitChanged:
		if payload.Wait.Reason == "" {
			return "The wait for the daily budget has ended"
		}
		return "The mission waits for " + status.DescribeDailyWait(payload.Wait)
	case *mission.RollbackStarted:
		return "Rolling back " + job.SummarizeNames(payload.TaskIDs)
	case *mission.Replanned:
		return describeReplan(m, payload)
	case *mission.TaskWithdrawn:
		return event.TaskID + " is withdrawn: " + payload.Reason
	case *mission.JobEnded:
		return describeGateFailure(payload)
	case *mission.FlakyRunFound:
		return status.FlakyRun(payload.FlakyRun).Describe()
	case *mission.GateDropped:
		return "The usual test command fails on the base" + formatRepoSuffix(payload.RepoName) + ", so the gate is the test commands of the tasks"
	case *mission.StateChanged:
		if payload.State == mission.StatePaused {
			return "Paused by " + payload.User + "; running attempts will finish"
		}
	case *mission.TaskStateChanged:
		return describeTaskTransition(m, m.Task(event.TaskID), payload)
	}
	return ""
}

func describeReplan(m *mission.Mission, payload *mission.Replanned) string {
	switch {
	case payload.Request != "":
		return payload.User + " asked the planners for a change: " + payload.Request
	case m.Until.Failure != nil:
		return "The until command still fails, so the planners plan again"
	}
	return "The work has ended without meeting the goal, so the planners plan again"
}

// describeGateFailure returns "" unless ended is a gate run on queued changes that failed.
func describeGateFailure(ended *mission.JobEnded) string {
	names := job.SummarizeNames(ended.FailedTaskIDs)
	switch {
	case len(ended.FailedTaskIDs) == 0:
		return ""
	case ended.Stopped:
		return names + " may hang: " + ended.Failure.Reason
	case len(ended.FailedTaskIDs) == 1:
		return names + " failed the gate"
	}
	return "A run with " + names + " failed the gate"
}

func describeTaskTransition(m *mission.Mission, task *mission.Task, payload *mission.TaskStateChanged) string {
	switch {
	case task.IsPlanner && payload.State == mission.TaskUnchanged && task.AttemptCount == 0:
		return task.ID() + " has nothing to plan, since the until command already passes"
	case payload.State == mission.TaskSkipped && payload.Failure == nil: // a TaskWithdrawn event follows
		return ""
	case task.IsPlanner && payload.State == mission.TaskUnchanged:
		return strings.TrimSuffix(task.ID()+" has finished planning: "+job.AbbreviateSummary(task.Summary), ": ")
	}
	reason := describeFailure(payload.Failure)
	switch payload.State {
	case mission.TaskRunning:
		return strings.TrimSuffix(task.ID()+" started: "+task.Spec.Title, ": ") // a planner may have no title
	case mission.TaskLanded:
		if m.Settings.Atomic {
			return fmt.Sprintf("%s passed the gate: %s", task.ID(), task.Spec.Title)
		}
		return fmt.Sprintf("%s landed as %.10s: %s", task.ID(), payload.LandedCommit, task.Spec.Title)
	case mission.TaskWaiting:
		return fmt.Sprintf("%s waits for %s", task.ID(), cmp.Or(reason, "approval"))
	case mission.TaskPending:
		if reason != "" && payload.Failure.Cause != job.CauseInterrupted {
			return fmt.Sprintf("%s will run again: %s", task.ID(), reason)
		}
	case mission.TaskReady, mission.TaskVerifying, mission.TaskBlocked, mission.TaskAwaitingBase, mission.TaskCancelled, mission.TaskReverted:
	default:
		return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", task.ID(), payload.State, reason), ": ")
	}
	return ""
}

// describeFailure returns the reason of failure, or what the task waits for if failure suspended it. It returns "" for nil.
func describeFailure(failure *job.Failure) string {
	switch {
	case failure == nil:
		return ""
	case failure.Cause == job.CauseQuestion:
		return "an answer: " + failure.Detail
	case failure.Cause == job.CauseOverBudget:
		return "more budget: " + failure.Reason
	case failure.Cause == job.CauseReview:
		return "approval: " + failure.Reason
	}
	return failure.Reason
}
