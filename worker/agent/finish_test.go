package agent

import (
	"context"
	"testing"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

func newFinishCall(status job.FinishStatus, summary string) ms.Call {
	return ms.NewCall("finish", finishInput{status, summary})
}

func TestConclusionOfAnAttempt(t *testing.T) {
	writeCall := newWriteCall("a", "text")
	failingCall := newBashCall("exit 1")
	doneCall := newFinishCall(job.FinishDone, "Wrote a. hunter2")
	done := job.Conclusion{Status: job.FinishDone, Summary: "Wrote a. [redacted]"}
	for name, c := range map[string]struct {
		replies       []ms.Reply
		expected      job.Conclusion
		expectedCause job.Cause
	}{
		"finish with the last edit":   {[]ms.Reply{newReply(writeCall, doneCall)}, done, ""},
		"finish before the last edit": {[]ms.Reply{newReply(doneCall, writeCall)}, done, ""},
		"plain reply":                 {[]ms.Reply{newReply(writeCall), ms.ReplyText("Wrote it.")}, job.Conclusion{Summary: "Wrote it."}, ""},
		"finish with a failed call":   {[]ms.Reply{newReply(failingCall, newFinishCall(job.FinishDone, "Early")), newReply(writeCall, doneCall)}, done, ""},
		"invalid status":              {[]ms.Reply{newReply(writeCall, newFinishCall("maybe", "Unsure")), newReply(doneCall)}, done, ""},
		"blocked without a reason":    {[]ms.Reply{newReply(writeCall, newFinishCall(job.FinishBlocked, " ")), newReply(doneCall)}, done, ""},
		"partial": {
			[]ms.Reply{newReply(writeCall, newFinishCall("Partial", "Half"))}, job.Conclusion{Status: job.FinishPartial, Summary: "Half"}, job.CauseIncomplete,
		},
		"blocked with a failed call": {
			[]ms.Reply{newReply(writeCall, failingCall, newFinishCall(job.FinishBlocked, "No key")), ms.ReplyText("As I said.")},
			job.Conclusion{Status: job.FinishBlocked, Summary: "No key"}, job.CauseIncomplete,
		},
		"refusal after a void finish": {
			[]ms.Reply{newReply(failingCall, doneCall), ms.ReplyText("I cannot.")}, job.Conclusion{Summary: "I cannot."}, job.CauseIncomplete,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newTestHarness(t, ms.Messages, "")
			h.Task.Validation.TestCommand = "test -e a"
			h.HasEdits = func(context.Context) (bool, error) { return h.runScript("ls") != "", nil }
			var cause job.Cause
			if failure := job.AsFailure(h.runAttempt(c.replies...)); failure != nil {
				cause = failure.Cause
			}
			if actual := h.GetConclusion(); actual != c.expected || cause != c.expectedCause || len(h.requests) != len(c.replies) {
				t.Errorf("got %+v and the cause %q after %d requests; expected %+v and %q after %d", actual, cause, len(h.requests), c.expected, c.expectedCause, len(c.replies))
			}
		})
	}
}

func TestFinishedConversationResumesOnlyForARepair(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, "")
		h.Save = func(_ context.Context, conversation []byte) error {
			h.SavedConversation = conversation
			return nil
		}
		replies := []ms.Reply{newReply(newFinishCall(job.FinishDone, "First")), newReply(newFinishCall(job.FinishDone, "Second"))}
		for range 2 {
			if err := h.runAttempt(replies...); err != nil || len(h.requests) != 1 {
				t.Fatalf("got %v after %d requests, expected 1", err, len(h.requests))
			}
		}
		h.Repair = &job.Repair{Failure: &job.Failure{Cause: job.CauseTaskFailed, Reason: "the gate failed", Detail: "FAIL hunter2"}, Hint: "Look\ncloser"}
		h.Rebase = job.RebaseReport{ChangedFiles: []string{"b"}, OmittedFileCount: 3, Conflicts: []job.Conflict{{Path: "lock", RegenerateCommand: "make lock"}}}
		if err := h.runAttempt(replies...); err != nil || h.GetConclusion().Summary != "Second" {
			t.Fatalf("got %v with %+v", err, h.GetConclusion())
		}
		expectSubstrings(t, h.getLastRequest().LastMessage(), "the gate failed", "FAIL [redacted]", "> Look\n> closer", "`b` and 3 more", "Run `make lock`")
	})
}

func TestLastResultsAreFoundInEveryFormat(t *testing.T) {
	for _, request := range []string{
		`{"messages":[{"role":"user","content":[{"type":"tool_result"}]},{"role":"assistant"},
			{"role":"user","content":[{"type":"tool_result"},{"type":"tool_result"},{"type":"text"}]},{"role":"system","content":"reminder"}]}`,
		`{"messages":[{"role":"tool","tool_call_id":"1"},{"role":"assistant"},{"role":"tool","tool_call_id":"2"},{"role":"tool","tool_call_id":"3"}]}`,
		`{"input":[{"type":"function_call_output","call_id":"1"},{"type":"function_call","call_id":"2"},{"type":"custom_tool_call","call_id":"3"},
			{"type":"function_call_output","call_id":"2"},{"type":"custom_tool_call_output","call_id":"3"}]}`,
	} {
		if results := listLastResults([]byte(request)); len(results) != 2 {
			t.Errorf("got %v, expected 2 results, in %s", results, request)
		}
	}
}
