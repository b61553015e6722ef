package mission

import (
	"fmt"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// reviewTimeout allows for a slow local model, and for a diff in several parts.
const reviewTimeout = 30 * time.Minute

// reviewHandler is the jobHandler for the job.KindReview of a task's change.
type reviewHandler struct{}

func (reviewHandler) applyStarted(_ *Mission, j *Job, _ *Event) { j.Task.Review.jobID = j.ID }

func (reviewHandler) applyEnded(_ *Mission, j *Job, e *Event, ended *JobEnded) {
	review := &j.Task.Review
	if change := j.Task.Change; change != nil {
		review.patchID = change.PatchID
	}
	review.applyEnded(e, ended)
}

func (reviewHandler) buildPayload(c *jobController, j *Job) job.Payload {
	m := c.mission
	t := j.Task
	change := &job.ChangeReview{
		Task: &t.Spec, Guidance: listUserGuidance(m, t), WasSplit: t.nextAttempt.wasSplit, Summary: t.Summary,
		EditedTests: t.Change.EditedTests, OldTests: t.Change.OldTests,
	}
	if previous := t.Review.Verdict; previous != nil && !previous.IsApproved {
		change.PreviousFindings = previous.Findings
	}
	settings := &t.Repo.Settings
	payload := &job.ReviewPayload{FallbackModel: settings.FallbackModel, Unmetered: settings.Unmetered, Goal: m.Goal, DiffBase: t.Change.Start, Change: change}
	payload.Agent, payload.Model = settings.SelectReviewer(&t.Spec)
	// An easy task's review must not cost many times its attempt. An edit to tests always gets the large model.
	if size := t.ModelSelection.Size; payload.Model == spec.AutoModel && size != "" && len(change.EditedTests) == 0 {
		payload.Model += ":" + size
	}
	return payload
}

// listUserGuidance returns what users have told the task's agent in addition to its instructions.
func listUserGuidance(m *Mission, t *Task) []string {
	var texts []string
	for _, guidance := range m.Inboxes.ListGuidance(listLineage(t)) {
		if guidance.IsAnswer {
			texts = append(texts, fmt.Sprintf("To the author's question %q: %s", guidance.Question, guidance.Text))
		} else {
			texts = append(texts, guidance.Text)
		}
	}
	for _, delivery := range m.Inboxes.ListMessages(t.ID()) {
		if delivery.FromPerson {
			texts = append(texts, delivery.Text)
		}
	}
	return texts
}

func (reviewHandler) getTimeout(*Job) time.Duration { return reviewTimeout }

func (reviewHandler) validateResult(*Job, job.Result, *Change) *job.Failure { return nil }

func (reviewHandler) handleEnd(c *jobController, j *Job, failure *job.Failure) {
	t := j.Task
	if failure != nil && failure.Cause == job.CauseOverBudget && t.isInReviewableState() {
		c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskWaiting, Reason: ReasonBudget, Failure: failure})
		return
	}
	c.lifecycle.index.updateDueReview(t)
	c.lifecycle.reconcileTask(t)
}
