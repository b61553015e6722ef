package mission

import (
	"slices"
	"testing"

	"github.com/muster/muster/shared/spec"
)

func TestRepoDependencyAdvancesOnlyWithTheDependentTask(t *testing.T) {
	inRepo := func(repo string, t spec.Task) spec.Task {
		t.Repo = repo
		return t
	}
	h := newHarnessWithConfig(t, newConfig(spec.Settings{Gate: "gate"}, "api", "web"), nil,
		inRepo("api", newCommandTask("break", "f")), inRepo("web", newCommandTask("style", "f")), inRepo("web", withDependencies(newCommandTask("follow"), "break")))
	styleJob := h.startJob("style") // the same name in another repository is another file
	h.produceChange("break", false)
	h.expectStates("break", "queued", "follow", "pending")
	h.runAllGates()
	h.finishJob(styleJob.JobID, nil, h.createChange(styleJob.JobID, false))

	gate := h.startGateRun()
	h.finishJob(gate.JobID, nil, nil)
	attempt := h.produceChange("follow", false)
	actual := []string{gate.RepoDependencies[0].Commit, attempt.RepoDependencies[0].Commit, h.startGateRun().RepoDependencies[0].Commit}
	if api := h.machine.RepoByName("api").Head; !slices.Equal(actual, []string{baseCommit, api, api}) {
		t.Errorf("the jobs of web read api at %v, whose head is %s", actual, api)
	}
}
