package mission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
)

// buildAssignment returns all that a worker needs to run j.
func (c *jobController) buildAssignment(j *Job) *job.Assignment {
	m := c.mission
	r := j.Repo
	settings := &r.Settings
	assignment := &job.Assignment{
		JobID: j.ID, Kind: j.Kind, MissionID: m.ID, TraceID: m.Trace, Models: m.Models,
		Repo: r.Repo, Base: r.Base, StartCommit: j.Commit, Head: r.Head, Checkout: r.Checkout, RepoDependencies: m.listRepoDependencies(j),
		Timeout: j.getHandler().getTimeout(j), Env: settings.Env, Network: settings.Network, SecretFixtures: settings.SecretFixtures,
		Untrusted: m.usesModel || m.CheckedMissionID != "",
		Hooks:     job.Hooks{Setup: settings.Setup, Before: settings.Before, After: settings.After, Copy: settings.Copy, Timeout: time.Duration(settings.GateTimeout)},
	}
	assignment.Payload = j.getHandler().buildPayload(c, j)
	return assignment
}

func buildTaskInput(m *Mission, j *Job) job.TaskInput {
	t := j.Task
	task := t.Spec
	task.Agent = cmp.Or(task.Agent, m.Settings.Agent)
	task.Model = cmp.Or(task.Model, m.Settings.Model)
	if j.ModelSelection.Size != "" {
		task.Model += ":" + j.ModelSelection.Size
	}
	input := job.TaskInput{
		Task: &task, AttemptNumber: t.AttemptCount, Feedback: formatFeedback(m, t), Goal: m.Goal,
		FallbackModel: m.Settings.FallbackModel, Unmetered: m.Settings.Unmetered, ContinuedJob: j.ContinuedJobID,
		// A hint or findings must reach the agent even if the task's test passes.
		TestFirst: t.nextAttempt.wasSplit && !t.nextAttempt.hasNewHint && t.Review.Outcome != ReviewRevise,
	}
	addAgentContext(&input, t)
	if question := m.Inboxes.GetQuestion(t.ID()); j.ContinuedJobID == question.JobID {
		input.Answer = question.Answer
	}
	return input
}

// buildReportConfig returns what a gate run compares its tests with: the results of the landed commit below it.
// It returns nil if the run is judged by its exit code.
func buildReportConfig(j *Job) *job.ReportConfig {
	r := j.Repo
	if !r.hasGateReport() || j.Purpose == PurposeUntil {
		return nil
	}
	report := &job.ReportConfig{Path: r.Settings.GateReport, Flaky: slices.Clone(r.Tests.Flaky)}
	switch j.Purpose {
	case PurposeQueue, PurposeScreening, PurposeIsolation:
		report.Baseline = j.baseline
	case PurposeRollback: // a rollback removes the tests that the tasks added, and reverts their fixes
		report.Baseline = r.baseResults
	}
	return report
}

func buildPlannerInput(m *Mission, planner *Task) *job.PlannerInput {
	r := planner.Repo
	input := &job.PlannerInput{
		Focus: planner.Spec.Title, Gate: r.Settings.Gate, Allow: r.Settings.Allow, Progress: m.describeProgress(), Findings: m.listUnmetFindings(),
		Until: m.Settings.Until, Repo: r.Name,
	}
	if failure := m.Until.Failure; failure != nil {
		input.UntilOutput = failure.Reason + "\n" + failure.Detail
	}
	for _, other := range m.Repos {
		if other != r {
			input.OtherRepos = append(input.OtherRepos, other.Name)
		}
	}
	return input
}

// formatFeedback returns the part of a prompt that lists the task's recent failures, and the users' hints and answers.
func formatFeedback(m *Mission, t *Task) string {
	var text strings.Builder
	for _, failure := range t.RecentFailures {
		fmt.Fprintf(&text, "Attempt %d failed: %s\n", failure.Attempt, failure.Reason)
		if failure.Detail != "" {
			fmt.Fprintf(&text, "%s\n\n", strings.TrimRight(failure.Detail, "\n"))
		}
	}
	for _, guidance := range m.Inboxes.ListGuidance(listLineage(t)) {
		if guidance.IsAnswer {
			fmt.Fprintf(&text, "An earlier attempt asked: %s\nThe answer from %s: %s\n", guidance.Question, guidance.User, guidance.Text)
		} else {
			fmt.Fprintf(&text, "A hint from %s: %s\n", guidance.User, guidance.Text)
		}
	}
	return text.String()
}

// listLineage returns the IDs of the tasks that t was split from, the outermost first, and then that of t.
func listLineage(t *Task) []string {
	if !t.isSubtask() {
		return []string{t.ID()}
	}
	return append(listLineage(t.Parent), t.ID())
}
