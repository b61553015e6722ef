package session

import (
	"errors"
	"slices"
	"testing"

	"github.com/muster/muster/shared/spec"
)

func TestCreateRolesChecksEachAgentOnce(t *testing.T) {
	settings := spec.Settings{Agent: "builtin", Model: "auto"}
	for name, testCase := range map[string]struct {
		requirements roleRequirements
		expected     []string
	}{
		"commands": {roleRequirements{settings: settings, tasks: []spec.Task{{Run: "true"}}}, []string{"worker 2"}},
		"agents": {
			roleRequirements{settings: settings, tasks: []spec.Task{{}, {}, {Agent: "codex"}}},
			[]string{"check builtin auto", "check codex auto", "worker 2"},
		},
		"planner": {roleRequirements{settings: settings, needsPlanner: true}, []string{"worker 2", "check builtin auto", "planner 16"}},
	} {
		launcher := newFakeLauncher()
		_, err := createRoles(t.Context(), launcher, RoleOptions{Slots: 2}, testCase.requirements)
		if err != nil || !slices.Equal(launcher.calls, testCase.expected) {
			t.Errorf("%s: calls %q and error %v, expected %q", name, launcher.calls, err, testCase.expected)
		}
	}
}

func TestUnavailableAgentIsRefused(t *testing.T) {
	launcher := newFakeLauncher()
	launcher.agentErr = errors.New("no API key")
	if _, err := createRoles(t.Context(), launcher, RoleOptions{}, roleRequirements{tasks: []spec.Task{{}}}); !isRefusal(err) {
		t.Errorf("createRoles returned %v, expected a refusal", err)
	}
	roles, err := createHubRoles(t.Context(), launcher, RoleOptions{})
	if err != nil || len(roles) != 1 {
		t.Errorf("createHubRoles returned %d roles and %v, expected only a worker", len(roles), err)
	}
}
