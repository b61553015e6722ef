package mission

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/truncate"
)

// These limits keep a job.Progress within a bus message and a model's context window.
const (
	maxReportedTasks     = 400
	minReportTextBytes   = 128
	maxProgressTextBytes = 120 << 10
	maxReportListBytes   = 200
)

// describeProgress returns the plans and tasks of the mission as its planners and the reviewer of its goal are told them.
func (m *Mission) describeProgress() job.Progress {
	tasks := m.filterTasks(func(t *Task) bool { return !t.IsPlanner })
	planners := m.filterTasks(func(t *Task) bool { return t.IsPlanner && t.Summary != "" })
	progress := job.Progress{Requests: slices.Clone(m.Planning.Requests), OmittedTaskCount: max(0, len(tasks)-maxReportedTasks)}
	if progress.OmittedTaskCount > 0 {
		tasks = selectTasksToReport(tasks)
	}
	for _, planner := range planners {
		progress.Plans = append(progress.Plans, describePlanner(planner))
	}
	progress.Tasks = describeTasks(tasks, job.MaxSummaryBytes)
	return progress
}

// describeTasks halves maxTextBytes until the free texts of all reports fit maxProgressTextBytes.
func describeTasks(tasks []*Task, maxTextBytes int) []job.TaskReport {
	var reports []job.TaskReport
	totalBytes := 0
	for _, t := range tasks {
		report := describeTask(t, maxTextBytes)
		totalBytes += len(report.Instructions) + len(report.Reason) + len(report.Detail) + len(report.Summary)
		reports = append(reports, report)
	}
	if totalBytes > maxProgressTextBytes && maxTextBytes > minReportTextBytes {
		return describeTasks(tasks, maxTextBytes/2)
	}
	return reports
}

// selectTasksToReport returns maxReportedTasks of tasks, in their order. It prefers failed tasks, then unfinished
// ones, and then the newest.
func selectTasksToReport(tasks []*Task) []*Task {
	getRank := func(t *Task) int { return boolToInt(t.State == TaskFailed) + boolToInt(!t.State.isSuccessful()) }
	slices.SortFunc(tasks, func(a, b *Task) int {
		return cmp.Or(cmp.Compare(getRank(b), getRank(a)), cmp.Compare(b.index, a.index))
	})
	selected := tasks[:maxReportedTasks]
	slices.SortFunc(selected, func(a, b *Task) int { return cmp.Compare(a.index, b.index) })
	return selected
}

func describePlanner(t *Task) job.TaskReport {
	report := job.TaskReport{ID: t.ID(), Title: t.Spec.Title, Repo: t.Spec.Repo, Stage: t.getStage(), Reason: t.ExplainOutcome(), Summary: t.Summary}
	if t.isRejected {
		report.Detail = t.Failure.Detail
	}
	if t.FinishStatus.IsIncomplete() {
		report.Reason = cmp.Or(report.Reason, "it reported its plan as "+string(t.FinishStatus))
	}
	return report
}

// describeTask truncates each free text of the report to maxTextBytes.
func describeTask(t *Task, maxTextBytes int) job.TaskReport {
	joinNames := func(names []string) string { return truncate.Middle(strings.Join(names, ", "), maxReportListBytes) }
	report := job.TaskReport{
		ID: t.ID(), Title: truncate.Runes(t.Spec.Title, maxTitleRunes), Repo: t.Spec.Repo, Stage: t.getStage(),
		IsFromUser: t.findPlanner() == nil, Files: joinNames(t.Spec.ListFiles()), Creates: joinNames(t.Spec.Creates),
		Reason: truncate.Middle(t.ExplainOutcome(), maxTextBytes), Summary: truncate.Middle(t.Summary, maxTextBytes),
	}
	if report.Stage == job.StageNotStarted || report.Stage == job.StageFailed || report.IsFromUser {
		report.DependsOn = joinNames(TaskIDs(t.Deps))
		report.Instructions = truncate.Middle(cmp.Or(t.Spec.Run, strings.Join(t.Spec.Instructions, "\n")), maxTextBytes)
	}
	if t.State == TaskFailed && t.Failure.Detail != t.Summary {
		report.Detail = truncate.Middle(t.Failure.Detail, maxTextBytes)
	}
	return report
}

func (t *Task) getStage() job.TaskStage {
	switch {
	case t.IsWithdrawn():
		return job.StageWithdrawn
	case t.State == TaskReverted:
		return job.StageRolledBack
	case t.State.IsUnsuccessful():
		return job.StageFailed
	case t.State.isSuccessful():
		return job.StageDone
	case t.AttemptCount == 0:
		return job.StageNotStarted
	}
	return job.StageInProgress
}
