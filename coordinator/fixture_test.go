package coordinator_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/shared/spec"
)

// fixture is a state directory and a repository, with no worker.
type fixture struct {
	*client.Client
	t        testing.TB
	ctx      context.Context
	bus      *bus.Bus
	mirrors  *mirror.Set
	checkout *checkout.Checkout
}

func checkError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t testing.TB) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Minute)
	t.Cleanup(cancel)
	repo := t.TempDir()
	create := exec.Command("sh", "-c", "git init -q && git config user.name Test && git config user.email test@example.com && git commit -q --no-gpg-sign --allow-empty -m base")
	create.Dir = repo
	checkError(t, create.Run())
	userCheckout, err := checkout.Find(ctx, repo)
	checkError(t, err)
	stateDirectory := filepath.Join(t.TempDir(), "state")
	b, err := bus.OpenEmbedded(ctx, stateDirectory)
	checkError(t, err)
	t.Cleanup(b.Close)
	mirrors := mirror.NewSet(b, stateDirectory)
	t.Cleanup(mirrors.Close)
	return &fixture{client.New(b), t, ctx, b, mirrors, userCheckout}
}

func (f *fixture) startCoordinator(observers ...coordinator.Observer) *coordinator.Coordinator {
	c, err := coordinator.Start(f.ctx, f.bus, f.mirrors, observers...)
	checkError(f.t, err)
	f.t.Cleanup(c.Stop)
	return c
}

func (f *fixture) submitMission(branch string) string {
	return f.submitTasks(branch, []spec.Task{{ID: "A", Title: "A", Run: "true"}})
}

func (f *fixture) submitTasks(branch string, tasks []spec.Task) string {
	missionSpec := &spec.Mission{Branch: branch, Tasks: tasks}
	draft, err := submission.NewDraft(f.ctx, []submission.Source{{Checkout: f.checkout, Mission: missionSpec}}, submission.Options{})
	checkError(f.t, err)
	checkError(f.t, f.Submit(f.ctx, &draft.SubmitRequest))
	return draft.Config.ID
}

func (f *fixture) resumeMission(id string) error {
	m, err := f.LoadMission(f.ctx, id)
	checkError(f.t, err)
	return f.Resume(f.ctx, client.ResumeRequest{Mission: m})
}

func (f *fixture) checkTaskState(id string, expected mission.TaskState) {
	f.t.Helper()
	m, err := f.LoadMission(f.ctx, id)
	checkError(f.t, err)
	if actual := m.Task("A").State; actual != expected {
		f.t.Fatalf("the task is %s, expected %s", actual, expected)
	}
}

func (f *fixture) listEvents(id string) []mission.Event {
	f.t.Helper()
	var events []mission.Event
	_, err := eventlog.ScanEvents(f.ctx, f.bus, id, func(e *mission.Event) { events = append(events, *e) })
	checkError(f.t, err)
	return events
}

// appendRecord appends events as another writer would, which fences the current owner.
func (f *fixture) appendRecord(id string, events ...mission.Event) {
	f.t.Helper()
	record, err := mission.EncodeRecord(events)
	checkError(f.t, err)
	end, summary, err := f.bus.GetLogEnd(f.ctx, id)
	checkError(f.t, err)
	_, err = f.bus.Append(f.ctx, id, end, record, summary)
	checkError(f.t, err)
}

// claimTask starts an attempt of task A.
func (f *fixture) claimTask(id, claimID string) job.ID {
	f.t.Helper()
	assignment, err := bus.CallOwner(f.ctx, f.bus, id, job.ClaimJob, job.Claim{ID: claimID, Task: "A", Worker: "worker"})
	checkError(f.t, err)
	return assignment.JobID
}

// newResult returns the result of an attempt that made edits.
func (f *fixture) newResult(id string, jobID job.ID, edits ...git.Edit) job.Result {
	f.t.Helper()
	archive, err := git.EncodeEdits(edits)
	checkError(f.t, err)
	result := job.Result{JobID: jobID}
	result.Change.Edits, err = f.bus.PutBlob(f.ctx, id, archive)
	checkError(f.t, err)
	return result
}

func (f *fixture) waitUntil(description string, condition func() bool) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.ctx, time.Minute)
	defer cancel()
	for !condition() {
		if err := retry.Sleep(ctx, 5*time.Millisecond); err != nil {
			f.t.Fatalf("wait until %s: %v", description, err)
		}
	}
}
