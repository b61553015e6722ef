package worker

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker/lock"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/sandbox"
)

const (
	testSecret = "made-up-deploy-99887766"
	// waitTimeout only keeps a failing test from blocking forever.
	waitTimeout = 30 * time.Second
)

// fakeCoordinator implements coordinatorClient in memory. Its message methods return an empty inbox.
type fakeCoordinator struct {
	// beforeReply, if set, runs after a request has taken effect. It delays the reply by blocking, and loses it by
	// returning an error.
	beforeReply func(ctx context.Context, method string) error
	progress    jobrunner.Progress
	subtasks    []json.RawMessage
}

func (c *fakeCoordinator) sendReply(ctx context.Context, method string) error {
	if c.beforeReply == nil {
		return nil
	}
	return c.beforeReply(ctx, method)
}

// loseReply makes the reply to the nth request for method, counted from 1, fail with bus.ErrUnavailable.
func (c *fakeCoordinator) loseReply(method string, n int) {
	requestCount := 0
	c.beforeReply = func(_ context.Context, requested string) error {
		if requested != method {
			return nil
		}
		requestCount++
		if requestCount == n {
			return bus.ErrUnavailable
		}
		return nil
	}
}

// delayReplies blocks the replies for method until resume is called. The first such request closes received.
func (c *fakeCoordinator) delayReplies(method string) (received <-chan struct{}, resume func()) {
	requests := make(chan struct{})
	signalRequest := sync.OnceFunc(func() { close(requests) })
	resumed := make(chan struct{})
	c.beforeReply = func(ctx context.Context, requested string) error {
		if requested != method {
			return nil
		}
		signalRequest()
		select {
		case <-resumed:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return requests, func() { close(resumed) }
}

func (c *fakeCoordinator) Reserve(ctx context.Context, call job.ModelCall) (int64, error) {
	return call.MaxOutput, c.sendReply(ctx, "Reserve")
}

func (c *fakeCoordinator) Settle(ctx context.Context, _ job.Usage) error {
	return c.sendReply(ctx, "Settle")
}

func (*fakeCoordinator) SetWaitReason(string, time.Time) {}

func (*fakeCoordinator) SendMessage(context.Context, job.SendMessageRequest) ([]string, error) {
	return nil, nil
}

func (*fakeCoordinator) ReadMessages(_ context.Context, after job.InboxCursor) (job.InboxPage, error) {
	return job.InboxPage{Next: after}, nil
}

func (*fakeCoordinator) RecordLesson(context.Context, string) error { return nil }

func (*fakeCoordinator) EmitTask(context.Context, json.RawMessage) (string, error) { return "", nil }

func (c *fakeCoordinator) RebaseEdits(ctx context.Context, archive []byte) ([]byte, job.RebaseReport, error) {
	return archive, job.RebaseReport{}, c.sendReply(ctx, "RebaseEdits")
}

func (*fakeCoordinator) WithdrawTask(context.Context, string, string) (string, error) { return "", nil }

func (c *fakeCoordinator) LoadBlob(ctx context.Context, blob job.Blob) ([]byte, error) {
	return blob.Inline, c.sendReply(ctx, "LoadBlob")
}

func (c *fakeCoordinator) StoreBlob(ctx context.Context, data []byte) (job.Blob, error) {
	return job.Blob{Inline: data}, c.sendReply(ctx, "StoreBlob")
}

func (c *fakeCoordinator) LoadProgress(ctx context.Context) (jobrunner.Progress, error) {
	return c.progress, c.sendReply(ctx, "LoadProgress")
}

func (c *fakeCoordinator) SaveProgress(ctx context.Context, progress jobrunner.Progress) error {
	c.progress = progress
	return c.sendReply(ctx, "SaveProgress")
}

func (c *fakeCoordinator) SplitTask(ctx context.Context, subtasks []json.RawMessage) error {
	c.subtasks = subtasks
	return c.sendReply(ctx, "SplitTask")
}

// fakeRepository serves one local repository as the worker's mirror, LFS exchange and store of copied files.
type fakeRepository struct {
	store    *store.Store
	copies   job.CopiedFiles
	uploaded []git.LFSPointer
}

func (r *fakeRepository) Fetch(context.Context, *job.Assignment, ...string) (*store.Store, error) {
	return r.store, nil
}

func (r *fakeRepository) GetCopies(context.Context, string, string) (job.CopiedFiles, error) {
	return r.copies, nil
}

// fakeExchange records the uploads of a fakeRepository.
type fakeExchange struct{ repository *fakeRepository }

func (fakeExchange) GetHistory(string) *git.History { return nil }

func (fakeExchange) Fetch(context.Context, []git.LFSPointer) error { return nil }

func (x fakeExchange) Upload(_ context.Context, pointers []git.LFSPointer) error {
	x.repository.uploaded = append(x.repository.uploaded, pointers...)
	return nil
}

// testHarness is a worker without a bus, whose commands run unconfined in temporary directories.
type testHarness struct {
	t           *testing.T
	worker      *worker
	coordinator *fakeCoordinator
	repository  *fakeRepository
	locks       *lock.Memory
	base        string
	// tracePath is a file outside the workspaces, which commands know as $TRACE.
	tracePath string
}

// newTestHarness commits the file a, a .gitignore for the directory installed, and an LFS rule for *.bin.
func newTestHarness(t *testing.T) *testHarness {
	t.Helper()
	h := &testHarness{
		t: t, coordinator: &fakeCoordinator{}, repository: &fakeRepository{}, locks: lock.NewMemory(), tracePath: filepath.Join(t.TempDir(), "trace"),
	}
	directory := t.TempDir()
	h.base = gittest.RunShell(t, directory, `git init -q && echo old > a && echo installed > .gitignore &&
		echo '*.bin filter=lfs -text' > .gitattributes && git add -A && git commit -qm base && git rev-parse HEAD`)
	gitStore, err := store.Open(filepath.Join(directory, ".git"), h.base)
	gittest.RequireNoError(t, err)
	t.Cleanup(gitStore.Close)
	gitStore.OpenExchange = func(context.Context, string, string) (git.Exchange, error) { return fakeExchange{h.repository}, nil }
	h.repository.store = gitStore

	stateDirectory := t.TempDir()
	jobSandbox, err := sandbox.New(sandbox.Options{Mode: "off", StateDirectory: stateDirectory})
	gittest.RequireNoError(t, err)
	t.Cleanup(jobSandbox.Close)
	service, err := network.NewService(network.Options{StateDirectory: stateDirectory, LookupEnv: func(string) (string, bool) { return "", false }})
	gittest.RequireNoError(t, err)
	h.worker, err = newWorker(t.Context(), Config{
		Mirrors: h.repository, Locks: h.locks, Sandbox: jobSandbox, Network: service, StateDirectory: stateDirectory, Slots: 1,
	})
	gittest.RequireNoError(t, err)
	t.Cleanup(h.worker.close)
	h.worker.copyStore = h.repository
	return h
}

func (h *testHarness) newJob(kind job.Kind, payload job.Payload) *jobrunner.Job {
	return &jobrunner.Job{Output: headtail.New(1 << 16), Assignment: &job.Assignment{
		JobID: 2, Kind: kind, MissionID: "mission", Repo: "repo", Base: h.base, Head: h.base, StartCommit: h.base,
		Timeout: time.Hour, Hooks: job.Hooks{Timeout: waitTimeout}, Env: []string{"TRACE=" + h.tracePath, "DEPLOY_TOKEN=" + testSecret},
		Payload: payload,
	}}
}

// newAttempt returns an attempt at task that locks the file a.
func (h *testHarness) newAttempt(task spec.Task) *jobrunner.Job {
	task.ID = "A"
	return h.newJob(job.KindAttempt, &job.AttemptPayload{TaskInput: job.TaskInput{Task: &task, AttemptNumber: 1}, Locks: []string{"a"}})
}

// newAgentAttempt returns an attempt by the built-in agent, and the scripted model server that sends it replies.
func (h *testHarness) newAgentAttempt(replies ...modelserver.Reply) (*jobrunner.Job, *modelserver.Server) {
	server := modelserver.Start(h.t, modelserver.ReplyInOrder(replies...))
	h.worker.Providers = model.FromEnv(server.Getenv(model.OpenAI))
	return h.newAttempt(spec.Task{Instructions: []string{"Edit a"}, Agent: spec.BuiltinAgent, Model: modelserver.Chat.Model()}), server
}

func newBashReply(command string) modelserver.Reply {
	return modelserver.CallTool("bash", modelserver.Args{"command": command})
}

// jobResult is what worker.runJob returns.
type jobResult struct {
	archive []byte
	err     error
}

func (h *testHarness) startJob(ctx context.Context, j *jobrunner.Job) <-chan jobResult {
	results := make(chan jobResult, 1)
	go func() {
		archive, err := h.worker.runJob(ctx, j, h.coordinator)
		results <- jobResult{archive, err}
	}()
	return results
}

func (h *testHarness) runJob(j *jobrunner.Job) jobResult {
	h.t.Helper()
	return receiveValue(h.t, h.startJob(h.t.Context(), j))
}

func receiveValue[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	var value T
	select {
	case value = <-values:
	case <-time.After(waitTimeout):
		t.Fatalf("no value was received within %s", waitTimeout)
	}
	return value
}

// expectSuccess checks that the job passed with the edits expected, each written as "path=content".
func (h *testHarness) expectSuccess(result jobResult, expected ...string) {
	h.t.Helper()
	gittest.RequireNoError(h.t, result.err)
	h.expectEdits(result.archive, expected...)
}

func (h *testHarness) expectEdits(archive []byte, expected ...string) {
	h.t.Helper()
	edits, err := git.DecodeEdits(archive)
	gittest.RequireNoError(h.t, err)
	var actual []string
	for _, e := range edits {
		actual = append(actual, e.Path+"="+strings.TrimSpace(string(e.Content)))
	}
	if !slices.Equal(actual, expected) {
		h.t.Errorf("the edits are %q; expected %q", actual, expected)
	}
}

func (h *testHarness) expectFailure(result jobResult, cause job.Cause, substring string) {
	h.t.Helper()
	failure := job.AsFailure(result.err)
	if failure == nil || failure.Cause != cause || !strings.Contains(failure.Reason, substring) {
		h.t.Fatalf("the failure is %#v; expected the cause %q and a reason with %q", failure, cause, substring)
	}
}

// expectTrace checks the words that commands have appended to $TRACE.
func (h *testHarness) expectTrace(expected ...string) {
	h.t.Helper()
	content, _ := os.ReadFile(h.tracePath) // it is missing if no command wrote to it
	if actual := strings.Fields(string(content)); !slices.Equal(actual, expected) {
		h.t.Errorf("the trace is %q; expected %q", actual, expected)
	}
}

func (h *testHarness) expectLeaseCount(expected int) {
	h.t.Helper()
	actual, err := h.locks.Count(h.t.Context())
	gittest.RequireNoError(h.t, err)
	if actual != expected {
		h.t.Errorf("%d leases are held; expected %d", actual, expected)
	}
}
