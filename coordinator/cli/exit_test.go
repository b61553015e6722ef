package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/shared/job"
)

func TestExitCodeAfterRun(t *testing.T) {
	cancelledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, testCase := range map[string]struct {
		interrupted    bool
		state          mission.State
		runErr         error
		expectedCode   int
		expectedStderr string
	}{
		"succeeded":           {state: mission.StateSucceeded},
		"failed":              {state: mission.StateFailed, expectedCode: exitFailed},
		"waiting":             {state: mission.StateWaiting, expectedCode: exitWaiting},
		"interrupted":         {interrupted: true, state: mission.StateRunning, runErr: context.Canceled, expectedCode: exitInterrupted},
		"refusal after start": {state: mission.StateRunning, runErr: job.Refusef("refused"), expectedCode: exitFailed, expectedStderr: "muster resume k3x9"},
	} {
		ctx := t.Context()
		if testCase.interrupted {
			ctx = cancelledCtx
		}
		m := &mission.Mission{}
		m.ID = "k3x9"
		m.State = testCase.state
		var stderr strings.Builder
		a := &app{stderr: &stderr, manager: session.NewManager(session.Config{})}
		actual := a.reportError(ctx, nil, getExitError(ctx, m, testCase.runErr))
		if actual != testCase.expectedCode || !strings.Contains(stderr.String(), testCase.expectedStderr) {
			t.Errorf("%s: exit code %d and stderr %q, expected %d and %q", name, actual, stderr.String(), testCase.expectedCode, testCase.expectedStderr)
		}
	}
}
