package mission

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestInboxPagesByPriorityThenAgeAndMissesNothing(t *testing.T) {
	h := newHarness(t, spec.Settings{}, nil, newAgentTask("A", 0))
	sendMessage := func(text string, priority spec.Priority, ttl time.Duration) {
		h.requireSuccess(h.machine.HandleOnce(text, func() error {
			return h.machine.SendUserMessage(h.now, job.SendMessageRequest{Recipient: "A", Text: text, Priority: priority, TTL: ttl}, "user")
		}))
	}
	sendMessage("low", spec.Low, 0)
	sendMessage("stale", spec.Critical, time.Second)
	var expected []string
	for i := range inbox.PageSize + 2 {
		expected = append(expected, fmt.Sprint("normal ", i))
		sendMessage(expected[i], "", 0)
		sendMessage(expected[i], "", 0) // a repeated request
	}
	h.advanceClock(time.Second, matchAllJobs)
	j := h.machine.Jobs[h.startJob("A").JobID]

	var actual []string
	for page := (job.InboxPage{HasMore: true}); page.HasMore; {
		page = h.machine.ReadMessages(h.now, j, page.Next)
		for _, m := range page.Messages {
			actual = append(actual, m.Text)
		}
		sendMessage("urgent", spec.High, 0)
	}
	expected = append(slices.Insert(expected, inbox.PageSize, "urgent"), "low")
	if !slices.Equal(actual, expected) {
		t.Errorf("read %q, expected %q", actual, expected)
	}
}

func TestAnswerGoesToTheConversationThatAsked(t *testing.T) {
	h := newHarness(t, spec.Settings{}, nil, newAgentTask("A", 0), newCommandTask("B"))
	questionJobID := h.startJob("A").JobID
	h.machine.RecordHeartbeat(h.now, h.machine.Jobs[questionJobID], job.Heartbeat{JobID: questionJobID, Saved: true})
	h.finishJob(questionJobID, &job.Failure{Cause: job.CauseQuestion, Detail: "Which?"}, nil)
	h.produceChange("B", false)
	h.expectStates("A", "waiting", "B", "landed")

	// The question stays open through a budget raise, a cancel and a retry.
	h.requireSuccess(h.machine.RaiseBudget(h.now, "", spec.Budget{USD: 1}, "user"))
	h.requireSuccess(h.machine.Cancel(h.now, "user"))
	h.requireSuccess(h.machine.RetryTasks(h.now, "A", "", "user"))
	action := h.machine.Task("A").PendingAction()
	if err := h.machine.AnswerQuestion(h.now, "A", "question-0", "That", "user"); err == nil || action.Text != "Which?" {
		t.Fatalf("an answer to another question was accepted for %+v", action)
	}
	h.requireSuccess(h.machine.AnswerQuestion(h.now, "A", action.Version, "This", "user"))
	assignment := h.startJob("A")
	if assignment.TaskInput().ContinuedJob != questionJobID || assignment.TaskInput().Answer != "This" {
		t.Fatalf("the assignment continues job %d with %q", assignment.TaskInput().ContinuedJob, assignment.TaskInput().Answer)
	}
	h.finishJob(assignment.JobID, job.Failf(job.CauseTaskFailed, "wrong"), nil)
	assignment = h.startJob("A")
	if assignment.TaskInput().Answer != "" || !strings.Contains(assignment.TaskInput().Feedback, "Which?\nThe answer from user: This") {
		t.Errorf("a fresh attempt has the answer %q and the feedback %q", assignment.TaskInput().Answer, assignment.TaskInput().Feedback)
	}
}
