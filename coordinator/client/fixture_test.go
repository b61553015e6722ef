package client

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

const testMissionID = "mission001"

// fixture is a client on an embedded server, with a repository and a mission whose log the test writes.
type fixture struct {
	*Client
	t         *testing.T
	ctx       context.Context
	directory string
	checkout  *checkout.Checkout
	// written is the state after the events that the test has appended, and position that of their last record.
	written  *mission.Mission
	position bus.Position

	mu sync.Mutex
	// requests has the method and the body of each request that the fake owner has received.
	requests []string
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s is %+v, expected %+v", name, actual, expected)
	}
}

func expectRefusal(t *testing.T, err error, expectedText string) {
	t.Helper()
	if _, isRefusal := errors.AsType[*job.RefusedError](err); !isRefusal || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("the error is %v, expected a refusal with %q", err, expectedText)
	}
}

func openTestBus(t testing.TB) *bus.Bus {
	b, err := bus.OpenEmbedded(t.Context(), t.TempDir())
	requireNoError(t, err)
	t.Cleanup(b.Close)
	requireNoError(t, b.CreateStreams(t.Context()))
	return b
}

// newFixture creates a running mission with the tasks A and B.
func newFixture(t *testing.T) *fixture {
	f := &fixture{Client: &Client{bus: openTestBus(t), actor: "user"}, t: t, ctx: t.Context(), written: &mission.Mission{}}
	f.directory = t.TempDir()
	f.runGit("init", "-q")
	f.runGit("commit", "-q", "--allow-empty", "-m", "base")
	var err error
	f.checkout, err = checkout.Find(f.ctx, f.directory)
	requireNoError(t, err)

	target := mission.Target{Repo: f.checkout.ID, Base: f.runGit("rev-parse", "HEAD"), Branch: "result", Settings: spec.Settings{}.WithDefaults()}
	f.appendEvent("", 0, &mission.Created{Config: &mission.Config{ID: testMissionID, Target: target}})
	for _, taskID := range []string{"A", "B"} {
		f.appendEvent(taskID, 0, &mission.TaskAdded{Spec: &spec.Task{ID: taskID, Run: "true"}})
	}
	f.serveFakeOwner()
	return f
}

func (f *fixture) runGit(args ...string) string {
	f.t.Helper()
	config := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
	cmd := exec.Command("git", append(config, args...)...)
	cmd.Dir = f.directory
	output, err := cmd.Output()
	requireNoError(f.t, err)
	return strings.TrimSpace(string(output))
}

// createCommit returns a commit on top of parent that no ref points to.
func (f *fixture) createCommit(parent, message string) string {
	return f.runGit("commit-tree", "HEAD^{tree}", "-p", parent, "-m", message)
}

func (f *fixture) appendEvent(taskID string, jobID job.ID, payload mission.Payload) {
	f.t.Helper()
	event := mission.Event{Seq: f.written.Seq + 1, Time: time.Now(), MissionID: testMissionID, TaskID: taskID, JobID: jobID, Payload: payload}
	record, err := mission.EncodeRecord([]mission.Event{event})
	requireNoError(f.t, err)
	_, err = f.written.Replay(record, nil)
	requireNoError(f.t, err)
	summary, err := json.Marshal(f.written.Summary())
	requireNoError(f.t, err)
	f.position, err = f.bus.Append(f.ctx, testMissionID, f.position, record, summary)
	requireNoError(f.t, err)
}

// appendJob appends the start and the end of a job of task A.
func (f *fixture) appendJob(jobID job.ID, kind job.Kind, result *mission.JobEnded) {
	f.t.Helper()
	f.appendEvent("A", jobID, &mission.JobStarted{JobStart: &mission.JobStart{Kind: kind}, StartCommit: "start"})
	f.appendEvent("A", jobID, result)
}

// serveFakeOwner records every control request, and replies with a zero value.
func (f *fixture) serveFakeOwner() {
	routes := bus.Routes{}
	for name := range strings.FieldsSeq("add pause resume interrupt cancel retry approve reject answer tell attach raise rollback recover diff") {
		method := job.Method[json.RawMessage, json.RawMessage]("control." + name)
		bus.AddRoute(routes, method, func(_ context.Context, body json.RawMessage) (json.RawMessage, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.requests = append(f.requests, name+" "+string(body))
			return json.RawMessage("null"), nil
		})
	}
	stop, err := f.bus.Serve(f.ctx, bus.OwnerAddress(testMissionID), routes)
	requireNoError(f.t, err)
	f.t.Cleanup(stop)
}

// takeRequests returns the requests since the last call, one on each line.
func (f *fixture) takeRequests() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	requests := strings.Join(f.requests, "\n")
	f.requests = nil
	return requests
}
