package mission

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/truncate"
)

// maxWithdrawalReasonRunes limits the reason that a planner or a user gives.
const maxWithdrawalReasonRunes = 300

// IsWithdrawn reports whether the task was taken out of the plan. It is then unsuccessful, but does not fail its mission.
func (t *Task) IsWithdrawn() bool { return t.withdrawalReason != "" }

// ExplainOutcome returns why a task that has ended did not land, or "".
func (t *Task) ExplainOutcome() string {
	switch {
	case !t.State.IsTerminal():
		return ""
	case t.Failure == nil:
		return t.withdrawalReason
	case t.IsWithdrawn():
		return t.Failure.Reason + "; " + t.withdrawalReason
	}
	return t.Failure.Reason
}

// countUnresolved returns the number of tasks and planners that are in one of states and have not been withdrawn.
func (m *Mission) countUnresolved(states ...TaskState) int {
	count := 0
	for _, state := range states {
		count += m.taskCounts[state] - m.withdrawnCounts[state]
	}
	return count
}

func (m *Mission) applyTaskWithdrawn(t *Task, p *TaskWithdrawn) {
	t.withdrawalReason = p.Reason
	m.withdrawnCounts[t.State]++
}

// clearWithdrawal precedes each transition of t. Only a retry or a recovered commit moves a withdrawn task.
func (m *Mission) clearWithdrawal(t *Task) {
	if t.IsWithdrawn() {
		t.withdrawalReason = ""
		m.withdrawnCounts[t.State]--
	}
}

// WithdrawPlannedTask withdraws a task and its dependents for the planner job j, and returns the reply for the planner.
func (sm *StateMachine) WithdrawPlannedTask(now time.Time, j *Job, request job.WithdrawalRequest) (string, error) {
	sm.writer.now = now
	if j.Kind != job.KindPlan {
		return "", job.Refusef("only a planner can withdraw a task")
	}
	planner := j.Task
	t := sm.findTaskForPlanner(planner, request.TaskID)
	if t == nil {
		return "", job.Refusef("the mission has no task %q", request.TaskID)
	}
	affected := listWithdrawalSet(t)
	err := sm.HandleOnce(request.ID, func() error {
		if err := sm.checkWithdrawal(planner, t, affected); err != nil {
			return err
		}
		sm.lifecycle.withdrawTasks(affected, planner.ID()+" withdrew", request.Reason, "")
		return nil
	})
	return fmt.Sprintf("Withdrawn: %s.", strings.Join(TaskIDs(affected), ", ")), err
}

// findTaskForPlanner returns the task that planner refers to as id, or nil.
func (m *Mission) findTaskForPlanner(planner *Task, id string) *Task {
	if renamed := m.tasksByID[qualifyTaskID(id, planner)]; renamed != nil && renamed.Parent == planner {
		return renamed
	}
	if t := m.tasksByID[id]; t != nil && !t.IsPlanner {
		return t
	}
	return nil
}

// listWithdrawalSet returns root, and the tasks without an outcome on the branch that serve no purpose without it: its
// dependents and its subtasks.
func listWithdrawalSet(root *Task) []*Task {
	tasks := []*Task{root}
	isListed := map[*Task]bool{root: true}
	for i := 0; i < len(tasks); i++ {
		t := tasks[i]
		for _, other := range slices.Concat(t.dependents, t.Deps) {
			isAffected := other.Parent == t || !slices.Contains(t.Deps, other)
			if isAffected && !isListed[other] && !other.State.isSuccessful() && other.State != TaskReverted {
				isListed[other] = true
				tasks = append(tasks, other)
			}
		}
	}
	return tasks
}

// checkWithdrawal returns a refusal unless planner may withdraw root, and with it each of affected.
func (m *Mission) checkWithdrawal(planner, root *Task, affected []*Task) error {
	if root.State.isSuccessful() || root.State == TaskReverted {
		return job.Refusef("task %s is %s, so it cannot be withdrawn: emit a task that corrects its change", root.ID(), root.State)
	}
	if root.Repo != planner.Repo {
		return job.Refusef("task %s belongs to the repository %q, which has its own planner", root.ID(), root.Repo.Name)
	}
	for _, t := range affected {
		switch author := t.findPlanner(); {
		case t.State.IsTerminal(), author == planner:
		case t.AttemptCount > 0:
			return job.Refusef("task %s has started, so it cannot be withdrawn: emit a task that depends on it and corrects its change", t.ID())
		case author == nil && !slices.Contains(m.Planning.requestedPlannerIDs, planner.ID()):
			return job.Refusef("the user wrote task %s, so it cannot be withdrawn unless it fails or the user asks for a new plan", t.ID())
		}
	}
	return nil
}

// findPlanner returns the planner from which t descends, or nil if a user wrote the task.
func (t *Task) findPlanner() *Task {
	ancestor := t.Parent
	for ancestor != nil && !ancestor.IsPlanner {
		ancestor = ancestor.Parent
	}
	return ancestor
}

// rejectPlannedTask withdraws t and its dependents from the plan of planner, which stays open for approval.
func (sm *StateMachine) rejectPlannedTask(t, planner *Task, decision ApprovalDecision) error {
	switch {
	case t.IsWithdrawn():
		return nil
	case decision.Approve:
		return job.Refusef("task %s is part of a plan, which is approved as a whole: approve %s", t.ID(), planner.ID())
	case planner.waitReason != WaitPlanApproval:
		return job.Refusef("%s is %s, so its plan does not wait for approval; muster status shows what it waits for", planner.ID(), planner.State)
	case planner.PendingAction().Version != decision.Version:
		return job.Refusef("%s has changed its plan meanwhile; look at it again", planner.ID())
	}
	sm.lifecycle.withdrawTasks(listWithdrawalSet(t), "the user "+decision.By+" rejected", decision.Reason, decision.By)
	return nil
}

// withdrawTasks skips and withdraws the result of listWithdrawalSet. action is the subject and verb of the stored
// reasons, and comment is optional.
func (l *lifecycle) withdrawTasks(tasks []*Task, action, comment, user string) {
	for i, t := range tasks {
		if !t.State.IsTerminal() {
			l.terminateTask(t, TaskSkipped, nil)
		}
		reason := action + " " + tasks[0].ID()
		if i == 0 {
			reason = strings.TrimSuffix(action+" it: "+truncate.Runes(strings.Join(strings.Fields(comment), " "), maxWithdrawalReasonRunes), ": ")
		}
		l.markWithdrawn(t, reason, user)
	}
}

// markWithdrawn withdraws the unsuccessful task t, unless it is already withdrawn.
func (l *lifecycle) markWithdrawn(t *Task, reason, user string) {
	if !t.IsWithdrawn() {
		l.writer.emitEvent(Event{TaskID: t.ID(), Payload: &TaskWithdrawn{Reason: reason, User: user}})
	}
}

// replaceFailedTasks runs when the plan of planner takes effect. A complete plan that has a task replaces the tasks of
// its repository that had failed before its round, since the planner was asked to plan their work again.
func (l *lifecycle) replaceFailedTasks(planner *Task) {
	m := l.mission
	if planner.round == 1 || planner.FinishStatus.IsIncomplete() || len(m.ListPlannedTasks(planner)) == 0 {
		return
	}
	for _, t := range m.Tasks {
		if !t.IsPlanner && t.Repo == planner.Repo && t.hasFailed() && t.stateSeq < planner.addedSeq {
			l.markWithdrawn(t, "the plan of "+planner.ID()+" replaced it", "")
		}
	}
}

// hasFailed reports whether the task is unsuccessful for a reason that no user or planner has chosen.
func (t *Task) hasFailed() bool {
	return (t.State == TaskFailed || t.State == TaskExpired || t.State == TaskSkipped) && !t.IsWithdrawn()
}

// isObsolete reports whether no new task may depend on t: it was withdrawn, or did not land in an earlier round.
func (m *Mission) isObsolete(t *Task) bool {
	return t.IsWithdrawn() || t.State.IsUnsuccessful() && !t.result.isUnpublished && t.stateSeq < m.Planning.startSeq
}
