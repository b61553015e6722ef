package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
)

func (s *server) registerQueryTools() {
	registerTool(s, "list", true, "List this repository's missions, the newest first.", s.listMissions)
	registerMissionTool(s, "status", AccessRead, true, "Show how a mission stands, what it needs, and a page of its tasks.", getStatus)
	registerTool(s, "wait", true, "Wait until a mission is at rest, it needs something new, or the time is up; then give its status. "+
		"Call it again while at_rest is false.", s.waitForMission)
	registerMissionTool(s, "report", AccessRead, true, "Show a mission's result as Markdown: the goal's verdict, "+
		"each task's summary and review, edited tests, flaky runs and cost.", getReport)
	registerMissionTool(s, "logs", AccessRead, true, "Show the output of a task's attempts and gate runs. By default, its last page.", getLogs)
	registerMissionTool(s, "diff", AccessControl, true, "Show what a task changed, whether or not it landed. For a planner, its plan.", getDiff)
}

type statusInput struct {
	missionInput
	State  mission.TaskState `json:"state,omitempty" jsonschema:"List only the tasks in this state, as tasks_by_state names it"`
	Task   string            `json:"task_id,omitempty" jsonschema:"List only this task, with the whole of its question or failure"`
	Cursor uint              `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before"`
}

func getStatus(ctx context.Context, t Target, in statusInput) (missionOverview, error) {
	if _, err := t.Mission.FindTask(in.Task); in.Task != "" && err != nil {
		return missionOverview{}, err
	}
	missionStatus := t.GetStatus(ctx, t.Mission)
	overview := newMissionOverview(t.Mission, missionStatus, in.Task)
	overview.addTasks(missionStatus, in)
	return overview, nil
}

type reportInput struct {
	missionInput
	Offset int `json:"offset,omitempty" jsonschema:"The byte to start from, such as the next_offset of the page before"`
}

func getReport(_ context.Context, t Target, in reportInput) (textPage, error) {
	return paginateText(report.Build(t.Mission).FormatMarkdown(), in.Offset)
}

type pageInput struct {
	taskInput
	Offset *int `json:"offset,omitempty" jsonschema:"The byte to start from, such as the next_offset of the page before"`
}

func getLogs(ctx context.Context, t Target, in pageInput) (textPage, error) {
	logs, err := t.GetTaskLogs(ctx, t.Mission.ID, in.Task)
	if err != nil {
		return textPage{}, err
	}
	var text strings.Builder
	for _, log := range logs {
		fmt.Fprintf(&text, "--- attempt %d: %s\n%s\n", log.Attempt, log.Kind, log.Output)
		if log.Failure != nil {
			fmt.Fprintf(&text, "--- it ended: %s\n", log.Failure.Reason)
		}
	}
	return paginateText(text.String(), *cmp.Or(in.Offset, new(max(text.Len()-pageBytes, 0))))
}

func getDiff(ctx context.Context, t Target, in pageInput) (textPage, error) {
	patch, version, err := t.GetVersionedDiff(ctx, t.Mission, in.Task)
	if err != nil {
		return textPage{}, err
	}
	page, err := paginateText(string(patch), *cmp.Or(in.Offset, new(0)))
	page.Version = version
	return page, err
}
