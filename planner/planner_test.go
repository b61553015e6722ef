package planner

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
)

// fakeCoordinator accepts every task, and has one unread message if message is set.
type fakeCoordinator struct {
	unlimitedAccount
	message string
	// beforeEmitReply, if set, runs after a task has been accepted. It delays the reply by blocking, and loses it by
	// returning an error.
	beforeEmitReply func() error
	tasks           []json.RawMessage
}

func (c *fakeCoordinator) EmitTask(_ context.Context, task json.RawMessage) (string, error) {
	c.tasks = append(c.tasks, task)
	if c.beforeEmitReply == nil {
		return "", nil
	}
	return "", c.beforeEmitReply()
}

func (*fakeCoordinator) WithdrawTask(_ context.Context, taskID, _ string) (string, error) {
	return "", job.Failf(job.CauseTaskFailed, "the mission has no task %q", taskID)
}

func (c *fakeCoordinator) ReadMessages(_ context.Context, after job.InboxCursor) (job.InboxPage, error) {
	page := job.InboxPage{Next: job.InboxCursor{1}}
	if c.message != "" && after != page.Next {
		page.Messages = []job.Message{{Text: c.message}}
	}
	return page, nil
}

type fixedFetcher struct{ store *store.Store }

func (f fixedFetcher) Fetch(context.Context, *job.Assignment, ...string) (*store.Store, error) {
	return f.store, nil
}

func (f fixedFetcher) FetchCommitLog(_ context.Context, assignment *job.Assignment) (store.CommitLog, error) {
	return f.store.OpenCommitLog(nil, assignment.StartCommit, assignment.StartCommit), nil
}

// newPlanJob returns a planner whose model follows script, and a plan job for the repository of gittest.NewRepository.
func newPlanJob(t *testing.T, script func(ms.Request) ms.Reply) (Config, *jobrunner.Job, *ms.Server) {
	t.Helper()
	directory, commit := gittest.NewRepository(t, "sha1")
	gitStore, err := store.Open(filepath.Join(directory, ".git"), commit)
	gittest.RequireNoError(t, err)
	t.Cleanup(gitStore.Close)
	server := ms.Start(t, script)
	payload := &job.PlanPayload{
		TaskInput: job.TaskInput{Task: &spec.Task{Model: ms.Chat.Model()}, Goal: "The goal"}, PlannerInput: &job.PlannerInput{},
	}
	j := &jobrunner.Job{
		Assignment: &job.Assignment{Kind: job.KindPlan, StartCommit: commit, Timeout: time.Hour, Payload: payload}, Output: headtail.New(1 << 16),
	}
	t.Cleanup(j.StopTimeout)
	return Config{Mirrors: fixedFetcher{gitStore}, Providers: model.FromEnv(server.Getenv(model.OpenAI))}, j, server
}

func TestPlanJobReadsTheStartCommitAndItsMessages(t *testing.T) {
	var lastRequest ms.Request
	config, j, _ := newPlanJob(t, func(request ms.Request) ms.Reply {
		lastRequest = request
		return ms.ReplyInOrder(ms.CallTool("read_file", ms.Args{"path": "d/a"}), newReply(newEmitCall("A")))(request)
	})
	coordinator := &fakeCoordinator{message: "Prefer small tasks"}
	gittest.RequireNoError(t, config.runJob(t.Context(), j, coordinator))
	for _, expected := range []string{"The goal", "text of d/a", coordinator.message} {
		if !lastRequest.Contains(expected) {
			t.Errorf("the last request does not contain %q", expected)
		}
	}
	if len(coordinator.tasks) != 1 {
		t.Errorf("emitted %s; expected one task", coordinator.tasks)
	}
}

func TestLostEmitReplyEndsPlanningAsAWorkerFailure(t *testing.T) {
	config, j, server := newPlanJob(t, ms.ReplyInOrder(newReply(newEmitCall("A"), newEmitCall("B"))))
	coordinator := &fakeCoordinator{beforeEmitReply: func() error { return bus.ErrUnavailable }}
	failure := job.AsFailure(config.runJob(t.Context(), j, coordinator))
	if failure == nil || failure.Cause != job.CauseWorkerLost || len(coordinator.tasks) != 1 || server.RequestCount() != 1 {
		t.Errorf("got %#v after %d tasks and %d model calls", failure, len(coordinator.tasks), server.RequestCount())
	}
}

func TestJobThatEndsDuringADelayedEmitReplyEmitsNoFurtherTask(t *testing.T) {
	config, j, _ := newPlanJob(t, ms.ReplyInOrder(newReply(newEmitCall("A"), newEmitCall("B"))))
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	coordinator := &fakeCoordinator{beforeEmitReply: func() error {
		cancel(job.ErrJobEnded)
		return nil
	}}
	err := config.runJob(ctx, j, coordinator)
	if !errors.Is(err, job.ErrJobEnded) || len(coordinator.tasks) != 1 {
		t.Errorf("got %v after %d tasks; expected %v after 1", err, len(coordinator.tasks), job.ErrJobEnded)
	}
}

func TestOtherJobKindsAreRejected(t *testing.T) {
	j := &jobrunner.Job{Assignment: &job.Assignment{Kind: job.KindGate, Payload: &job.GatePayload{}}}
	failure := job.AsFailure(Config{}.runJob(t.Context(), j, &fakeCoordinator{}))
	if failure == nil || failure.Cause != job.CauseWorkerLost {
		t.Errorf("got %#v; expected the cause %q", failure, job.CauseWorkerLost)
	}
}
