package branchmerge

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// fakeBackend stores nothing, and simulates the verification missions of a merge with one repository.
type fakeBackend struct {
	// head is the commit that a successful mission ends at.
	head string
	// failingTaskIDs lists the tasks that fail the gate.
	failingTaskIDs []string
	// baseFailure, if set, is the gate's failure on the base commit.
	baseFailure *job.Failure
	putBlobErr  error
	listJobsErr error
	// submitted has the task ids of each mission, separated by commas.
	submitted []string
}

func (b *fakeBackend) putBlob(_ context.Context, _ string, data []byte) (job.Blob, error) {
	return job.Blob{Inline: data}, b.putBlobErr
}

func (*fakeBackend) uploadLFSObjects(context.Context, string, *BranchUpdate) error { return nil }

func (*fakeBackend) downloadHead(context.Context, string, *mission.Repo, *checkout.Checkout) error {
	return nil
}

func (b *fakeBackend) listJobs(context.Context, string) ([]*status.JobRecord, error) {
	if b.listJobsErr != nil {
		return nil, b.listJobsErr
	}
	return []*status.JobRecord{{Kind: job.KindGate, Purpose: mission.PurposeBase, Failure: b.baseFailure}}, nil
}

func (b *fakeBackend) runMission(request *client.SubmitRequest) (*mission.Mission, error) {
	repo := &mission.Repo{Head: b.head}
	m := &mission.Mission{State: mission.StateSucceeded, Repos: []*mission.Repo{repo}}
	var taskIDs []string
	for _, taskSpec := range request.Tasks {
		taskIDs = append(taskIDs, taskSpec.ID)
		if slices.Contains(b.failingTaskIDs, taskSpec.ID) {
			m.State = mission.StateFailed
			failure := job.Failf(job.CauseTaskFailed, "the gate failed")
			m.Tasks = append(m.Tasks, &mission.Task{Spec: taskSpec, Repo: repo, State: mission.TaskFailed, Failure: failure})
		}
	}
	if b.baseFailure != nil {
		m.State = mission.StateFailed
		m.Failure = job.Failf(job.CauseFatal, "its base is broken")
	}
	b.submitted = append(b.submitted, strings.Join(taskIDs, ","))
	return m, nil
}

func (b *fakeBackend) checkSubmitted(t *testing.T, expected ...string) {
	t.Helper()
	if !slices.Equal(b.submitted, expected) {
		t.Errorf("submitted missions = %q, expected %q", b.submitted, expected)
	}
}

// prepareReplayedMerge returns a merge of the tasks A and B onto a branch that has moved.
func prepareReplayedMerge(t *testing.T) *Merge {
	f := newFixture(t, "A", "B")
	f.commitFile("user", "text", "User commit")
	return f.mustPrepare()
}

func TestRunGate(t *testing.T) {
	merge := prepareReplayedMerge(t)
	update := merge.Updates[0]
	baseFailure := job.Failf(job.CauseTaskFailed, "exit status 1")
	runGate := func(b *fakeBackend) error { return merge.runGate(t.Context(), b, b.runMission) }

	t.Run("final tree passes", func(t *testing.T) {
		b := &fakeBackend{head: update.To}
		checkError(t, runGate(b))
		b.checkSubmitted(t, "result")
	})
	t.Run("steps identify the failing task", func(t *testing.T) {
		b := &fakeBackend{failingTaskIDs: []string{"result", "B"}}
		checkConflict(t, runGate(b), "B", "task B fails on top of main")
		b.checkSubmitted(t, "result", "A,B")
	})
	t.Run("tested tree differs", func(t *testing.T) {
		checkConflict(t, runGate(&fakeBackend{head: update.From}), "", "differs from the result in A, B")
	})
	t.Run("base fails", func(t *testing.T) {
		b := &fakeBackend{baseFailure: baseFailure}
		checkConflict(t, runGate(b), "", "before any task: exit status 1")
		b.checkSubmitted(t, "result")
	})
	t.Run("job history is unavailable", func(t *testing.T) {
		checkConflict(t, runGate(&fakeBackend{baseFailure: baseFailure, listJobsErr: bus.ErrUnavailable}), "", "its base is broken")
	})
	t.Run("blob store is unavailable", func(t *testing.T) {
		b := &fakeBackend{putBlobErr: bus.ErrUnavailable}
		if err := runGate(b); !errors.Is(err, bus.ErrUnavailable) {
			t.Errorf("error = %v, expected %v", err, bus.ErrUnavailable)
		}
		b.checkSubmitted(t)
	})
}
