package mission

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
)

// correctPlan has a planner withdraw a task, or a user reject a planned task or ask for a new plan. Any may be refused.
func (d *randomDriver) correctPlan() {
	m := d.machine
	t := d.drawTask()
	planner := m.FindUnapprovedPlanner(t)
	switch j := d.drawJob(); {
	case j != nil && j.Kind == job.KindPlan:
		d.idCounter++
		request := job.WithdrawalRequest{ID: fmt.Sprint("withdrawal-", d.idCounter), TaskID: t.ID()}
		_, _ = m.WithdrawPlannedTask(d.now, j, request)
	case planner != nil && planner.PendingAction() != nil:
		decision := ApprovalDecision{Task: t.ID(), Version: planner.PendingAction().Version, By: "user"}
		_ = d.sendRequest(func() error { return d.machine.DecideApproval(d.now, decision) })
	case drawOneIn(d.rt, 8):
		_ = d.sendRequest(func() error { return d.machine.Replan(d.now, "change it", "user") })
	}
}

func (d *randomDriver) finishRandomGoalReview(j *Job) {
	var result job.Result
	switch rapid.IntRange(0, 5).Draw(d.rt, "goal verdict") {
	case 0, 1, 2:
		result.Verdict = &job.Verdict{IsApproved: true}
		assignment := d.assignments[j.ID]
		d.metHeads = []string{assignment.StartCommit}
		for _, other := range assignment.RepoDependencies {
			d.metHeads = append(d.metHeads, other.Commit)
		}
	case 3:
		result.Verdict = &job.Verdict{Findings: []string{"missing"}}
	case 4:
		result.Failure = job.Failf(job.CauseOverBudget, "spent")
	}
	d.machine.FinishJob(d.now, j, result, nil)
	d.flushOutput()
}

// checkPlanning checks the bound on rounds, the withdrawn tasks, and that success means that the goal was met.
func (d *randomDriver) checkPlanning() {
	m := d.machine
	if m.Planning.Round > MaxPlanningRounds*(1+len(m.Planning.Requests)) {
		d.rt.Fatalf("round %d has started after %d requests", m.Planning.Round, len(m.Planning.Requests))
	}
	for _, t := range m.Tasks {
		if t.IsWithdrawn() && !t.State.IsUnsuccessful() || t.State == TaskReady && !t.IsPlanner && m.isHeldForReplan(t) {
			d.rt.Fatalf("%s is %s, although it is withdrawn or held", t.ID(), t.State)
		}
	}
	expected := len(m.ListPendingActions())
	if actual := m.Summary().PendingActionCount; actual != expected {
		d.rt.Fatalf("the summary counts %d pending actions, expected %d", actual, expected)
	}
	if m.State != StateSucceeded || m.IsGoalUnverified() && m.Rollback != nil {
		return
	}
	if heads := m.getCurrentRevisions().heads; m.HasGoalReview() && !slices.Equal(heads, d.metHeads) {
		d.rt.Fatalf("the mission succeeded at %v, and the goal was found met at %v", heads, d.metHeads)
	}
	if m.Rollback == nil && !m.isProvenByUntil() && slices.ContainsFunc(m.Tasks, (*Task).hasFailed) {
		d.rt.Fatalf("the mission succeeded with a failed task that was neither withdrawn nor replaced")
	}
}
