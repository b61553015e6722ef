package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
)

// writeTaskSteps suggests commands for the first task of each kind in problemTasks.
func writeTaskSteps(w *textWriter, missionID string, problemTasks []status.Task, requiresResume bool) {
	findTaskID := func(matches func(status.Task) bool) string {
		if index := slices.IndexFunc(problemTasks, matches); index >= 0 {
			return problemTasks[index].ID
		}
		return ""
	}
	if taskID := findTaskID(func(task status.Task) bool { return task.NeedsApproval }); taskID != "" {
		w.writeCommand(formatTaskCommand("diff", missionID, taskID), "review the change")
		w.writeCommand(formatTaskCommand("approve", missionID, taskID), "or reject")
	}
	if taskID := findTaskID(awaitsReviewDecision); taskID != "" {
		w.writeCommand(formatTaskCommand("retry", missionID, taskID), "send the findings back to the agent, or repeat a review that had no verdict")
	}
	if taskID := findTaskID(func(task status.Task) bool { return task.Question != "" }); taskID != "" {
		w.writeCommand(formatTaskCommand("answer", missionID, taskID)+` "TEXT"`, "the agent then continues")
	}
	if slices.ContainsFunc(problemTasks, isWaitingForBudget) {
		w.writeCommand("muster budget "+missionID, "show the budget, and raise it with --add")
	}
	if taskID := findTaskID(isRetryable); taskID != "" {
		w.writeCommand(formatTaskCommand("logs", missionID, taskID), "show the failure's output")
		retryCommand := formatTaskCommand("retry", missionID, taskID)
		if requiresResume {
			retryCommand += " && muster resume " + missionID
		}
		w.writeCommand(retryCommand, "try again; --hint tells the agent what to change")
	}
}

// writeMissionSteps suggests commands that continue the mission, or review and merge its result.
func writeMissionSteps(w *textWriter, view status.Mission) {
	isMissionBudgetAction := func(action mission.PendingAction) bool {
		return action.Kind == mission.ActionRaiseBudget && action.Task == ""
	}
	if slices.ContainsFunc(view.PendingActions, isMissionBudgetAction) {
		w.writeCommand("muster budget "+view.ID, "the review of the goal needs more budget: raise it with --add")
	}
	if !view.State.IsTerminal() || view.Resumable {
		w.writeCommand("muster resume "+view.ID, "continue, after fixing any error")
	} else if slices.ContainsFunc(view.Tasks, func(task status.Task) bool { return task.State == mission.TaskCancelled }) {
		w.writeCommand("muster retry --all -m "+view.ID+" && muster resume "+view.ID, "retry the cancelled tasks")
	}
	if view.GoalVerdict == status.GoalUnmet && len(view.Planners) > 0 {
		w.writeCommand("muster replan "+view.ID+` "TEXT" && muster resume `+view.ID, "tell the planners how to meet the goal")
	}
	hasCommits := false
	for _, branch := range view.ListBranches() {
		if branch.Head == branch.Base {
			continue
		}
		hasCommits = true
		comment := "review what landed"
		if branch.Repo != "" {
			comment += " in " + branch.Repo
		}
		w.writeCommand(fmt.Sprintf("git log --stat %.10s..%s", branch.Base, quoteShellWord(branch.Name)), comment)
	}
	switch {
	case !hasCommits:
		w.writeCommand("muster status "+view.ID, "list every task")
	case view.State.IsTerminal():
		w.writeCommand("muster merge "+view.ID, "merge it, or open a pull request with muster pr")
	}
}

func isWaitingForBudget(task status.Task) bool {
	return task.State == mission.TaskWaiting && !task.NeedsApproval && task.Question == ""
}

func isRetryable(task status.Task) bool {
	return task.State == mission.TaskFailed || task.State == mission.TaskExpired
}

// formatTaskCommand returns a command line for one task. A taskID that starts with "-" follows "--", so it is not parsed as a flag.
func formatTaskCommand(command, missionID, taskID string) string {
	if strings.HasPrefix(taskID, "-") {
		return fmt.Sprintf("muster %s -m %s -- %s", command, missionID, quoteShellWord(taskID))
	}
	return fmt.Sprintf("muster %s %s -m %s", command, quoteShellWord(taskID), missionID)
}
