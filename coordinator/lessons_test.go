package coordinator_test

import (
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
)

func TestFencedOwnerStoresNoLesson(t *testing.T) {
	f := newFixture(t)
	f.startCoordinator()
	id := f.submitMission("result")
	hasLesson := func() bool {
		searchIndex, err := lessons.Open(f.bus, f.checkout.ID).LoadIndex(f.ctx)
		checkError(t, err)
		return strings.Contains(searchIndex.FormatNotes("missing header"), "missing header")
	}
	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the command failed", Detail: "error: missing header"}
	_, err := bus.CallOwner(f.ctx, f.bus, id, job.FinishJob, job.Result{JobID: f.claimTask(id, "first"), Failure: failure})
	checkError(t, err)
	fix := f.newResult(id, f.claimTask(id, "second"), git.Edit{Path: "fix", Mode: git.ModeRegular, Content: []byte("fix\n")})

	// Another writer fences the owner, so the landing of the fix is never stored.
	f.appendRecord(id)
	bus.Publish(f.bus, bus.OwnerAddress(id), job.FinishJob, fix)
	f.waitUntil("the owner stops serving", func() bool { return !f.bus.Ping(f.ctx, bus.OwnerAddress(id)) })
	if hasLesson() {
		t.Error("a lesson was stored for a landing that is not in the log")
	}

	_, err = bus.CallOwner(f.ctx, f.bus, id, job.FinishJob, fix)
	checkError(t, err)
	f.checkTaskState(id, mission.TaskLanded)
	if !hasLesson() {
		t.Error("no lesson was stored for the landing")
	}
}
