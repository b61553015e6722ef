package mission

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// GoalReview tracks the reviews of the mission's goal. One is due whenever no work is left, and the heads or the users'
// requests differ from those of the latest. So an unchanged result is never judged twice.
type GoalReview struct {
	// review is about subject. Its Verdict may be about an earlier subject.
	review  Review
	subject goalSubject
	// budgetFailure is set while the review waits for more budget.
	budgetFailure *job.Failure
	endedAt       time.Time
}

// goalSubject identifies what a review of the goal judges.
type goalSubject struct {
	headVersion  int
	requestCount int
}

func (m *Mission) getGoalSubject() goalSubject {
	return goalSubject{headVersion: m.headVersion, requestCount: len(m.Planning.Requests)}
}

// HasGoalReview reports whether the mission succeeds only if a reviewer finds its goal met. One that runs only
// commands may have no model's key.
func (m *Mission) HasGoalReview() bool {
	if m.Goal == "" || !m.Settings.HasReviews() || !m.usesModel || m.PlanOnly || m.IsSample {
		return false
	}
	// If the goal only asks for the until command to pass, and it passed before any work, there is nothing to judge.
	return m.Goal != spec.FormatUntilGoal(m.Settings.Until) || !m.Until.HasPassed() || m.headVersion > 0 || m.Planning.Round > 1
}

// GetGoalOutcome returns the outcome of the review of the current heads.
func (m *Mission) GetGoalOutcome() ReviewOutcome {
	if m.goalReview.subject != m.getGoalSubject() {
		return ReviewPending
	}
	return m.goalReview.review.Outcome
}

// GetGoalReviewJob returns the running review of the goal, or nil.
func (m *Mission) GetGoalReviewJob() *Job { return m.Jobs[m.goalReview.review.jobID] }

// SelectGoalReviewer returns the reviewer of the first planner or agent task, so the review of the goal needs no
// credential that the mission does not use anyway. The mission must use a model.
func (m *Mission) SelectGoalReviewer() (agent, model string) {
	index := slices.IndexFunc(m.Tasks, func(t *Task) bool { return t.Spec.UsesModel() })
	return m.Settings.SelectReviewer(&m.Tasks[index].Spec)
}

// GetGoalReviewClass returns the class of workers that can review the goal.
func (m *Mission) GetGoalReviewClass() job.WorkerClass {
	agent, model := m.SelectGoalReviewer()
	return job.AgentClass(job.KindReview, agent, model)
}

// IsAwaitingGoalReview reports whether only the review of the goal keeps the mission from its outcome or its next round.
// There is no review while the mission would fail whatever the verdict, and only a user can change that.
func (m *Mission) IsAwaitingGoalReview() bool {
	if m.State.IsTerminal() || !m.hasNoWorkLeft() || !m.HasGoalReview() || m.GetGoalOutcome() != ReviewPending {
		return false
	}
	if m.isUntilDue() || m.Until.Failure != nil {
		return false
	}
	return m.isProvenByUntil() || m.countUnresolved(TaskCancelled) == 0 && !m.hasUnsuccessfulPlanner()
}

func (m *Mission) isGoalReviewDue() bool {
	return m.IsAwaitingGoalReview() && m.State != StatePaused && m.GetGoalReviewJob() == nil && m.goalReview.budgetFailure == nil
}

// isGoalReviewOverBudget reports whether a user must raise the budget for the review of the goal.
func (m *Mission) isGoalReviewOverBudget() bool {
	return m.goalReview.budgetFailure != nil && m.IsAwaitingGoalReview()
}

// applyReopened lets a review that gave no verdict run again.
func (g *GoalReview) applyReopened() {
	if g.review.Outcome == ReviewFailed {
		g.review.clearOutcome()
	}
}

// listUnmetFindings returns the findings of the latest verdict if that is negative, even if the heads have moved since.
func (m *Mission) listUnmetFindings() []string {
	if verdict := m.goalReview.review.Verdict; verdict != nil && !verdict.IsApproved {
		return verdict.Findings
	}
	return nil
}

// GetGoalVerdict returns the verdict on the current heads, or nil if they have none.
func (m *Mission) GetGoalVerdict() *job.Verdict {
	if outcome := m.GetGoalOutcome(); outcome != ReviewApproved && outcome != ReviewRevise {
		return nil
	}
	return m.goalReview.review.Verdict
}

// IsGoalUnmet reports whether the mission has a goal, and has run to its end without meeting it.
func (m *Mission) IsGoalUnmet() bool {
	return m.Goal != "" && m.State == StateFailed && !m.WasAborted() && !m.PlanOnly
}

// ListFindings returns what the goal lacks: the reviewer's findings or, if there are none, what made the mission fail.
// If the goal is met, it returns the reviewer's notes.
func (m *Mission) ListFindings() []string {
	verdict := m.GetGoalVerdict()
	switch {
	case !m.State.IsTerminal():
		return m.listUnmetFindings()
	case verdict != nil && (!verdict.IsApproved || m.State == StateSucceeded):
		return verdict.Findings
	case !m.IsGoalUnmet():
		return nil
	case m.Failure != nil:
		return []string{m.Failure.Reason}
	}
	var findings []string
	for _, t := range m.Tasks {
		if t.hasFailed() && t.State != TaskSkipped && len(findings) < maxReportedTasks {
			findings = append(findings, fmt.Sprintf("%s did not land: %s", t.ID(), t.ExplainOutcome()))
		}
	}
	return findings
}

// goalReviewHandler is the jobHandler for the job.KindReview that has no task.
type goalReviewHandler struct{ reviewHandler }

func (goalReviewHandler) applyStarted(m *Mission, j *Job, _ *Event) {
	goal := &m.goalReview
	if subject := m.getGoalSubject(); subject != goal.subject {
		goal.subject = subject
		goal.review.clearOutcome()
	}
	goal.review.jobID = j.ID
}

func (goalReviewHandler) applyEnded(m *Mission, _ *Job, e *Event, ended *JobEnded) {
	goal := &m.goalReview
	goal.review.applyEnded(e, ended)
	goal.endedAt = e.Time
	if ended.Failure != nil && ended.Failure.Cause == job.CauseOverBudget {
		goal.budgetFailure = ended.Failure
	}
}

func (goalReviewHandler) buildPayload(c *jobController, j *Job) job.Payload {
	m := c.mission
	subject := &job.GoalReview{
		Progress: m.describeProgress(), PreviousFindings: slices.Clone(m.listUnmetFindings()), Until: m.Settings.Until, Repo: j.Repo.Name,
	}
	payload := &job.ReviewPayload{FallbackModel: m.Settings.FallbackModel, Unmetered: m.Settings.Unmetered, Goal: m.Goal, DiffBase: j.Repo.Base, GoalReview: subject}
	payload.Agent, payload.Model = m.SelectGoalReviewer()
	return payload
}

// handleEnd has nothing to do: Flush starts the next round, or ends the mission.
func (goalReviewHandler) handleEnd(*jobController, *Job, *job.Failure) {}
