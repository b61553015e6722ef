package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec/loader"
)

const testTimeout = 30 * time.Second

// fakeLauncher creates roles that claim no job, so a mission stays running until the test ends its run.
type fakeLauncher struct {
	Launcher
	// agentErr is the result of CheckAgent, and roleErr, if not nil, the immediate result of each role.
	agentErr, roleErr error
	// roleStarts receives RoleConnection.HasPeers when a role starts.
	roleStarts chan bool

	mutex sync.Mutex
	calls []string
}

func newFakeLauncher() *fakeLauncher { return &fakeLauncher{roleStarts: make(chan bool, 16)} }

func (l *fakeLauncher) recordCall(call string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.calls = append(l.calls, call)
}

func (l *fakeLauncher) CheckAgent(agent, model string) error {
	l.recordCall("check " + agent + " " + model)
	return l.agentErr
}

func (l *fakeLauncher) NewWorker(_ context.Context, options RoleOptions) (Role, error) {
	l.recordCall(fmt.Sprint("worker ", options.Slots))
	return l.runRole, nil
}

func (l *fakeLauncher) NewPlanner(_ context.Context, options RoleOptions) (Role, error) {
	l.recordCall(fmt.Sprint("planner ", options.Slots))
	return l.runRole, nil
}

func (l *fakeLauncher) runRole(ctx context.Context, connection RoleConnection) error {
	l.roleStarts <- connection.HasPeers
	if l.roleErr == nil {
		<-ctx.Done()
	}
	return l.roleErr
}

// fixture is a manager with a state directory and a git repository of its own.
type fixture struct {
	t        *testing.T
	manager  *Manager
	launcher *fakeLauncher
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	repository := t.TempDir()
	mustSucceed(t, os.WriteFile(filepath.Join(repository, "README"), nil, 0o600))
	mustSucceed(t, checkout.CreateRepository(t.Context(), repository, "Test", "test@example.com", "Add README"))
	for key, value := range map[string]string{"user.name": "Test", "user.email": "test@example.com"} {
		mustSucceed(t, exec.Command("git", "-C", repository, "config", key, value).Run())
	}
	launcher := newFakeLauncher()
	manager := NewManager(Config{Launcher: launcher, StateDirectory: t.TempDir(), WorkingDirectory: repository})
	t.Cleanup(manager.Close)
	return &fixture{t: t, manager: manager, launcher: launcher}
}

func (f *fixture) openSession() *Session {
	f.t.Helper()
	s, err := f.manager.Connect(f.t.Context())
	mustSucceed(f.t, err)
	f.t.Cleanup(s.Close)
	return s
}

func (f *fixture) loadDraft(key string) *submission.Draft {
	f.t.Helper()
	draft, err := submission.LoadDraft(f.t.Context(), submission.Input{
		Directory: f.manager.config.WorkingDirectory,
		File:      &loader.File{Name: "mission.yaml", Data: []byte("tasks: [{task_id: a, run: 'true'}]")},
		Options:   submission.Options{Key: key},
	})
	mustSucceed(f.t, err)
	return draft
}

// runResult is the result of Run.Wait.
type runResult struct {
	mission *mission.Mission
	err     error
}

// startRun submits a mission in s, and calls Run.Wait in the background. Calling interrupt cancels its context.
func (f *fixture) startRun(s *Session, options RunOptions) (missionID string, results <-chan runResult, interrupt func()) {
	f.t.Helper()
	draft := f.loadDraft("")
	run, err := s.NewRunner(options).Start(f.t.Context(), draft)
	mustSucceed(f.t, err)
	ctx, cancel := context.WithCancel(f.t.Context())
	resultChannel := make(chan runResult, 1)
	go func() {
		m, err := run.Wait(ctx)
		resultChannel <- runResult{m, err}
	}()
	return draft.Config.ID, resultChannel, cancel
}

func receiveValue[T any](t *testing.T, channel <-chan T) T {
	t.Helper()
	select {
	case value := <-channel:
		return value
	case <-time.After(testTimeout):
		t.Fatalf("no value was received within %s", testTimeout)
		panic("unreachable")
	}
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*job.RefusedError](err)
	return refused
}
