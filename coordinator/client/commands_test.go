package client

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

var randomID = regexp.MustCompile(`"id":"[A-Z2-7]{26}"`)

func (f *fixture) expectRequest(err error, expected string) {
	f.t.Helper()
	requireNoError(f.t, err)
	expectEqual(f.t, "the request", randomID.ReplaceAllString(f.takeRequests(), `"id":"random"`), expected)
}

func TestCommandsHaveTheirWireFormat(t *testing.T) {
	f := newFixture(t)
	f.expectRequest(f.Pause(f.ctx, PauseRequest{MissionID: testMissionID, RequestID: "key"}), `pause {"id":"key","by":"user"}`)
	f.expectRequest(f.Cancel(f.ctx, CancelRequest{MissionID: testMissionID}), `cancel {"id":"random","by":"user"}`)
	f.expectRequest(f.WithFrontEnd("mcp").Interrupt(f.ctx, InterruptRequest{MissionID: testMissionID}), `interrupt {"id":"random","by":"user through mcp"}`)
	f.expectRequest(f.Approve(f.ctx, ApproveRequest{MissionID: testMissionID, TaskID: "A", Version: "v"}),
		`approve {"id":"random","by":"user","task":"A","version":"v"}`)
	f.expectRequest(f.Reject(f.ctx, RejectRequest{MissionID: testMissionID, TaskID: "A", Version: "v", Reason: "no"}),
		`reject {"id":"random","by":"user","task":"A","version":"v","text":"no"}`)
	f.expectRequest(f.Answer(f.ctx, AnswerRequest{MissionID: testMissionID, TaskID: "A", Version: "v", Text: "yes"}),
		`answer {"id":"random","by":"user","task":"A","version":"v","text":"yes"}`)
	f.expectRequest(f.SendMessage(f.ctx, SendMessageRequest{MissionID: testMissionID, TaskID: "A", Text: "hi", Priority: "HIGH", TTL: time.Second}),
		`tell {"id":"random","by":"user","task":"A","text":"hi","priority":"HIGH","ttl":1000000000}`)
	f.expectRequest(f.RaiseBudget(f.ctx, RaiseBudgetRequest{MissionID: testMissionID, Amount: spec.Budget{Tokens: 5}}),
		`raise {"id":"random","by":"user","budget":{"tokens":5}}`)
	f.expectRequest(f.Retry(f.ctx, RetryRequest{Mission: f.written, TaskID: "A", Hint: "hint"}),
		`retry {"id":"random","by":"user","task":"A","text":"hint"}`)
	f.expectRequest(f.Rollback(f.ctx, RollbackRequest{Mission: f.written, Undo: mission.RollbackScope{After: "A"}}),
		`rollback {"id":"random","by":"user","undo":{"after":"A"}}`)
	f.expectRequest(f.Attach(f.ctx, AttachRequest{Mission: f.written, Deadline: time.Unix(0, 0).UTC()}),
		`attach {"id":"random","by":"user","deadline":"1970-01-01T00:00:00Z"}`)
}

func TestResumeIsSentOnlyIfItCanHaveAnEffect(t *testing.T) {
	const expected = `resume {"id":"random","by":"user"}`
	f := newFixture(t)
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written}), "")
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written, RequestID: "key"}), `resume {"id":"key","by":"user"}`)
	f.appendEvent("", 0, &mission.Interrupted{})
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written}), expected)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StatePaused})
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written}), expected)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StateFailed, Failure: job.Failf(job.CauseFatal, "the key is invalid")})
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written}), expected)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StateSucceeded})
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written}), "")
	f.expectRequest(f.Attach(f.ctx, AttachRequest{Mission: f.written}), "")
}

func TestBranchWithUserCommitsBlocksRetryButNotUnpausing(t *testing.T) {
	f := newFixture(t)
	f.runGit("branch", "result", f.createCommit("HEAD", "A commit of the user"))
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StatePaused})
	checkouts := Checkouts{f.checkout}

	expectRefusal(t, f.Retry(f.ctx, RetryRequest{Mission: f.written, Checkouts: checkouts}), "has commits that came after")
	f.expectRequest(f.Resume(f.ctx, ResumeRequest{Mission: f.written, Checkouts: checkouts}), `resume {"id":"random","by":"user"}`)
}

func TestReopeningRequiresCheckoutForCopiedFiles(t *testing.T) {
	f := newFixture(t)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StateCancelled})
	f.written.Repos[0].Settings.Copy = []string{".env"}

	expectRefusal(t, f.AddTasks(f.ctx, AddTasksRequest{Mission: f.written, Reopen: true}), ".env")
	expectEqual(t, "the request", f.takeRequests(), "")
}

func TestRetryFirstRecoversCommitsThatTheLogLacks(t *testing.T) {
	checkpointRef := getCheckpointPrefix(testMissionID) + "A"
	for name, createRefs := range map[string]func(f *fixture, commit string){
		"branch":      func(f *fixture, commit string) { f.runGit("branch", "result", commit) },
		"staging ref": func(f *fixture, commit string) { f.runGit("update-ref", getStagingRef(testMissionID), commit) },
		"checkpoint after the branch was reset": func(f *fixture, commit string) {
			f.runGit("update-ref", checkpointRef, commit)
			f.runGit("branch", "result", "HEAD")
		},
		"packed checkpoint": func(f *fixture, commit string) {
			f.runGit("update-ref", checkpointRef, commit)
			f.runGit("branch", "result", "HEAD")
			f.runGit("pack-refs", "--all")
			requireNoError(f.t, os.MkdirAll(filepath.Join(f.checkout.GetGitDir(), getCheckpointPrefix(testMissionID)), 0o755))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			commit := f.createCommit("HEAD", "Title\n\nMuster-Mission: "+testMissionID+"\nMuster-Task: A")
			createRefs(f, commit)

			_ = f.Retry(f.ctx, RetryRequest{Mission: f.written, Checkouts: Checkouts{f.checkout}, TaskID: "B"}) // the fake owner records no recovery
			first, _, _ := strings.Cut(f.takeRequests(), "\n")
			if !strings.HasPrefix(first, "recover ") || !strings.Contains(first, commit) {
				t.Errorf("the first request is %q, expected the recovery of %s", first, commit)
			}
		})
	}
}

func TestGetActionVersion(t *testing.T) {
	f := newFixture(t)
	f.appendJob(1, job.KindAttempt, &mission.JobEnded{Change: &mission.Change{Commit: "change", ApprovalReasons: []string{"deletes a file"}}})
	f.appendEvent("A", 0, &mission.TaskStateChanged{State: mission.TaskWaiting})

	for taskID, expected := range map[string]string{"A": "change", "B": ""} {
		actual, err := GetActionVersion(f.written, taskID)
		requireNoError(t, err)
		expectEqual(t, "the version of task "+taskID, actual, expected)
	}
	_, err := GetActionVersion(f.written, "missing")
	expectRefusal(t, err, "missing")
}

func TestResumeOfAnInterruptedMissionFirstRecoversCommits(t *testing.T) {
	f := newFixture(t)
	f.appendEvent("", 0, &mission.Interrupted{})
	commit := f.createCommit("HEAD", "Title\n\nMuster-Mission: "+testMissionID+"\nMuster-Task: A")
	f.runGit("branch", "result", commit)

	requireNoError(t, f.Resume(f.ctx, ResumeRequest{Mission: f.written, Checkouts: Checkouts{f.checkout}}))
	first, _, _ := strings.Cut(f.takeRequests(), "\n")
	if !strings.HasPrefix(first, "recover ") || !strings.Contains(first, commit) {
		t.Errorf("the first request is %q, expected the recovery of %s", first, commit)
	}
}
