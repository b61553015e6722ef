package mission

import (
	"slices"
	"testing"
)

func TestLiveCommitsExcludeInvalidatedCandidates(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("bad"), newCommandTask("A"))
	jobID := h.startJob("A").JobID
	h.produceChange("bad", true)
	h.finishJob(jobID, nil, h.createChange(jobID, false))
	r := h.machine.Repos[0]
	expected := []string{baseCommit, "c2", "c4", h.machine.Task("bad").Change.Commit, h.machine.Task("A").Change.Commit}
	if actual := h.machine.ListLiveCommits(r); !slices.Equal(actual, expected) {
		t.Errorf("the live commits with both changes queued are %v, expected %v", actual, expected)
	}
	h.runAllGates()
	h.expectStates("bad", "ready", "A", "landed")
	if actual := h.machine.ListLiveCommits(r); !slices.Equal(actual, []string{r.Head, baseCommit}) {
		t.Errorf("the live commits after the eviction are %v, expected only the head %s and the base", actual, r.Head)
	}
}
