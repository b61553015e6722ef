package client

import (
	"context"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// GetDiff returns the patch of a task: the landed commit, or else the edits of its last attempt that changed a file.
// For a planner, it returns the planned tasks as a mission file, with its summary in a comment.
func (c *Client) GetDiff(ctx context.Context, missionID, taskID string) ([]byte, error) {
	reader, err := c.OpenMission(ctx, missionID)
	if err != nil {
		return nil, err
	}
	patch, _, err := c.GetVersionedDiff(ctx, reader.Mission, taskID)
	return patch, err
}

// GetVersionedDiff is GetDiff for a loaded mission. If the patch awaits approval, version identifies it in
// an ApproveRequest or a RejectRequest.
func (c *Client) GetVersionedDiff(ctx context.Context, m *mission.Mission, taskID string) (patch []byte, version string, err error) {
	t, err := m.FindTask(taskID)
	if err != nil {
		return nil, "", err
	}
	if action := t.PendingAction(); action != nil && status.IsApproval(action) {
		version = action.Version
	}
	if t.IsPlanner {
		patch, err = marshalPlan(m, t)
		return patch, version, err
	}
	request, err := c.newDiffRequest(ctx, m.ID, t)
	if err != nil || request.Commit == "" {
		return nil, version, err
	}
	request.Repo = t.Repo.Repo
	patch, err = bus.CallOwner(ctx, c.bus, m.ID, coordinator.GetDiff, request)
	return patch, version, err
}

func marshalPlan(m *mission.Mission, planner *mission.Task) ([]byte, error) {
	plan := &spec.Mission{}
	for _, planned := range m.ListPlannedTasks(planner) {
		plan.Tasks = append(plan.Tasks, planned.Spec)
	}
	text, err := loader.Marshal(plan)
	return append([]byte(status.FormatPlanComment(planner)), text...), err
}

// newDiffRequest returns a request without a commit if t has changed nothing.
func (c *Client) newDiffRequest(ctx context.Context, missionID string, t *mission.Task) (coordinator.DiffRequest, error) {
	switch {
	case t.State == mission.TaskUnchanged:
		return coordinator.DiffRequest{}, nil
	case t.State == mission.TaskLanded, t.State == mission.TaskReverted:
		return coordinator.DiffRequest{Commit: t.Commit}, nil
	case t.State == mission.TaskWaiting && t.PendingAction().Kind == mission.ActionApproveChange:
		return coordinator.DiffRequest{Commit: t.Change.Commit}, nil
	}
	records, err := c.listTaskJobs(ctx, missionID, t.ID())
	var request coordinator.DiffRequest
	for _, record := range records {
		if record.ChangeCommit != "" {
			request = coordinator.DiffRequest{Commit: record.ChangeCommit}
		} else if !record.Edits.IsZero() {
			request = coordinator.DiffRequest{Commit: record.StartCommit, Edits: record.Edits}
		}
	}
	return request, err
}
