package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

func (a *app) newApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "approve", Short: "Approve a change or a plan that awaits approval",
		Example: "  muster diff NET-001 && muster approve NET-001\n  muster approve --all",
	}
	all := addAllFlag(cmd, "approve every change that waits")
	versionFlag := addVersionFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("all", "version")
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if *all {
			return a.approveAll(ctx, target)
		}
		version, err := target.resolveActionVersion(ctx, *versionFlag)
		if err != nil {
			return err
		}
		if err := target.Approve(ctx, client.ApproveRequest{MissionID: target.missionID, TaskID: target.taskID, Version: version}); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, "Approved "+target.taskID+".")
	})
}

// approveAll approves each change and plan that awaits approval. A refusal does not stop the remaining approvals.
func (a *app) approveAll(ctx context.Context, target *missionTarget) error {
	m, err := target.loadMission(ctx)
	if err != nil {
		return err
	}
	var taskIDs []string
	for _, action := range m.ListPendingActions() {
		if action.Kind == mission.ActionApproveChange || action.Kind == mission.ActionApprovePlan {
			taskIDs = append(taskIDs, action.Task)
			err = errors.Join(err, target.Approve(ctx, client.ApproveRequest{MissionID: m.ID, TaskID: action.Task, Version: action.Version}))
		}
	}
	if len(taskIDs) == 0 {
		return job.Refusef("no change of mission %s waits for approval; muster status shows what it waits for", m.ID)
	}
	if err != nil {
		return err
	}
	return a.printConfirmation(ctx, target, "Approved "+job.SummarizeNames(taskIDs)+".")
}
