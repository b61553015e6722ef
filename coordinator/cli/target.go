package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/shared/memory"
)

// missionTarget is the mission, and optionally the task, that a command operates on.
type missionTarget struct {
	*session.Session
	missionID string
	// taskID is empty unless the command has a TASK argument.
	taskID string
	// loaded is the result of the last loadMission, or nil.
	loaded *mission.Mission
}

// targetHandler is the body of a command that operates on a mission.
type targetHandler func(ctx context.Context, target *missionTarget) error

// accessMode specifies whether a command needs a coordinator.
type accessMode int

const (
	// readAccess only reads the log.
	readAccess accessMode = iota
	// controlAccess sends requests to the mission's coordinator.
	controlAccess
)

// loadMission returns the current state of the mission. Only the first call reads the whole state; a later one
// reads the records that were appended since.
func (t *missionTarget) loadMission(ctx context.Context) (m *mission.Mission, err error) {
	if t.loaded == nil {
		m, err = t.LoadMission(ctx, t.missionID)
	} else {
		m, err = t.RefreshMission(ctx, t.loaded)
	}
	if err != nil {
		return nil, err
	}
	t.loaded = m
	return m, nil
}

// withMission opens a session, resolves the mission id prefix, and calls handle.
func (a *app) withMission(ctx context.Context, prefix string, access accessMode, handle targetHandler) error {
	return a.withSession(ctx, func(s *session.Session) error {
		missionID, err := s.FindMissionID(ctx, prefix)
		if err != nil {
			return err
		}
		if access == controlAccess {
			if err := s.EnsureCoordinator(ctx); err != nil {
				return err
			}
		}
		return handle(ctx, &missionTarget{Session: s, missionID: missionID})
	})
}

// withMissionArgument gives cmd an optional MISSION argument, and makes handle its body.
func (a *app) withMissionArgument(cmd *cobra.Command, access accessMode, handle targetHandler) *cobra.Command {
	cmd.Use += " [MISSION]"
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withMission(cmd.Context(), getFirstArgument(args), access, handle)
	}
	return cmd
}

// withTaskArgument gives cmd the --mission flag, and makes handle its body. Unless cmd.Args is set, it also adds a TASK argument.
func (a *app) withTaskArgument(cmd *cobra.Command, access accessMode, handle targetHandler) *cobra.Command {
	prefix := cmd.Flags().StringP("mission", "m", "", "the mission's `id`, or the start of it (default: your latest here)")
	if cmd.Args == nil {
		cmd.Use += " TASK"
		cmd.Args = cobra.ExactArgs(1)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		memory.PostponeNextCollection()
		return a.withMission(cmd.Context(), *prefix, access, func(ctx context.Context, target *missionTarget) error {
			target.taskID = getFirstArgument(args)
			target.PreloadMission(ctx, target.missionID)
			return handle(ctx, target)
		})
	}
	return cmd
}

func getFirstArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
