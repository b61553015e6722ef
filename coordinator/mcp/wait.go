package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
)

const (
	// defaultWaitSeconds is below the 60 s after which several MCP clients time out.
	defaultWaitSeconds = 45
	maxWaitSeconds     = 600
	progressInterval   = 2 * time.Second
)

type waitInput struct {
	missionInput
	Seconds uint `json:"seconds,omitempty" jsonschema:"The longest to wait. By default 45, and at most 600"`
}

func (s *server) waitForMission(ctx context.Context, request *sdk.CallToolRequest, in waitInput) (out missionOverview, err error) {
	timeout := time.Duration(min(cmp.Or(in.Seconds, defaultWaitSeconds), maxWaitSeconds)) * time.Second
	err = s.WithMission(ctx, in.Mission, AccessRead, func(t Target) (err error) {
		run := s.GetRunner(t.Mission.ID)
		t.Mission, err = waitUntilActionable(ctx, t, run, timeout, newProgressReporter(ctx, request))
		if err != nil {
			return err
		}
		out, err = getStatus(ctx, t, statusInput{})
		if runErr := getRunError(run); runErr != nil {
			out.Notes = append(out.Notes, "This server could not run the mission, or update its branch: "+truncateError(runErr).Error())
		}
		return err
	})
	return out, err
}

// waitUntilActionable follows a mission until it is quiescent, another task waits for a user, run fails, or timeout
// expires. run is nil if this server does not run the mission.
func waitUntilActionable(ctx context.Context, t Target, run *session.BackgroundRun, timeout time.Duration,
	reportProgress func(*mission.Mission),
) (*mission.Mission, error) {
	waitCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	minWaitingCount := t.Mission.CountTasks(mission.TaskWaiting)
	m, err := t.FollowFrom(waitCtx, t.Mission, func(update eventlog.Update) (bool, error) {
		if !update.CaughtUp {
			return false, nil
		}
		reportProgress(update.Mission)
		if update.Mission.IsQuiescent() {
			return run == nil || isRunDone(run), nil // the run updates the branch before it ends
		}
		waitingCount := update.Mission.CountTasks(mission.TaskWaiting)
		minWaitingCount = min(minWaitingCount, waitingCount)
		return waitingCount > minWaitingCount || getRunError(run) != nil, nil
	})
	if waitCtx.Err() != nil && ctx.Err() == nil {
		return m, nil
	}
	return m, err
}

func isRunDone(run *session.BackgroundRun) bool {
	select {
	case <-run.Done:
		return true
	default:
		return false
	}
}

func getRunError(run *session.BackgroundRun) error {
	if run == nil || !isRunDone(run) {
		return nil
	}
	return run.Err
}

// newProgressReporter returns a function that sends a progress notification if request has a progress token.
// It sends at most one in each progressInterval.
func newProgressReporter(ctx context.Context, request *sdk.CallToolRequest) func(*mission.Mission) {
	var lastSent time.Time
	// Progress must increase, and the number of landed tasks may not, so Progress counts the notifications.
	notification := sdk.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken()}
	return func(m *mission.Mission) {
		if notification.ProgressToken == nil || time.Since(lastSent) < progressInterval {
			return
		}
		summary := m.Summary()
		lastSent = time.Now()
		notification.Progress++
		notification.Message = fmt.Sprintf("%d of %d tasks landed, %d running", summary.Landed, summary.Tasks, m.CountTasks(mission.TaskRunning))
		_ = request.Session.NotifyProgress(ctx, new(notification)) // the result does not depend on it
	}
}
