package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// missionStatus is the documented part of `muster status --json`.
type missionStatus struct {
	ID, State, Branch, Head, Error string
	WaitingFor                     string `json:"waiting_for"`
	Tokens                         struct{ Budget, Used, Reserved int64 }
	Planners, Tasks                []taskStatus
}

type taskStatus struct {
	ID                           string `json:"task_id"`
	State, Commit, Error, Worker string
	WaitingFor                   string `json:"waiting_for"`
	Attempts                     int
	Summary                      string
	FinishStatus                 string `json:"finish_status"`
}

func (s missionStatus) getTask(id string) taskStatus {
	for _, t := range append(s.Planners, s.Tasks...) {
		if t.ID == id {
			return t
		}
	}
	return taskStatus{}
}

// checkStates returns an error unless each of expectedStates matches. Their forms are STATE for the mission,
// TASK=STATE and TASK=STATE/ATTEMPTS.
func (s missionStatus) checkStates(expectedStates ...string) error {
	for _, expectedState := range expectedStates {
		actual := s.State
		if id, expectedTaskState, isTaskState := strings.Cut(expectedState, "="); isTaskState {
			t := s.getTask(id)
			actual = id + "=" + t.State
			if strings.Contains(expectedTaskState, "/") {
				actual += "/" + strconv.Itoa(t.Attempts)
			}
		}
		if actual != expectedState {
			return fmt.Errorf("state %s, expected %s, in %+v", actual, expectedState, s)
		}
	}
	return nil
}

// runForStatus runs muster with args and --json, expects the exit code, and parses the mission status that it prints.
func (h *testHarness) runForStatus(code int, args ...string) missionStatus {
	h.t.Helper()
	return parseStatus(h.t, h.runMuster(code, append(args, "--json")...))
}

func parseStatus(t *testing.T, text string) (s missionStatus) {
	t.Helper()
	requireNoError(t, json.Unmarshal([]byte(text), &s))
	return s
}

// waitForStates polls until the latest mission has expectedStates; see missionStatus.checkStates.
func (h *testHarness) waitForStates(expectedStates ...string) missionStatus {
	h.t.Helper()
	return h.waitForStatus(func(s missionStatus) error { return s.checkStates(expectedStates...) })
}

func (h *testHarness) waitForStatus(condition func(missionStatus) error) (s missionStatus) {
	h.t.Helper()
	requireNoError(h.t, waitUntil(func() error {
		p := h.startProcess("muster", "status", "--json")
		if p.waitForExit() != 0 {
			return errors.New(p.stderr.String())
		}
		s = parseStatus(h.t, p.stdout.String())
		return condition(s)
	}))
	return s
}
