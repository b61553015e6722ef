package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

// fakeMessenger returns user messages, one per page.
type fakeMessenger struct{ messages, lessons []string }

func (*fakeMessenger) SendMessage(context.Context, job.SendMessageRequest) ([]string, error) {
	return nil, job.Refusef("no other agent is at work now")
}

func (m *fakeMessenger) ReadMessages(_ context.Context, after job.InboxCursor) (job.InboxPage, error) {
	read := int(after[0])
	if read == len(m.messages) {
		return job.InboxPage{Next: after}, nil
	}
	return job.InboxPage{Messages: []job.Message{{FromPerson: true, Text: m.messages[read]}}, Next: job.InboxCursor{after[0] + 1}, HasMore: read+1 < len(m.messages)}, nil
}

func (m *fakeMessenger) RecordLesson(_ context.Context, text string) error {
	m.lessons = append(m.lessons, text)
	return nil
}

func TestMessageReceivedDuringTheTestCommandIsDelivered(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	messenger := &fakeMessenger{}
	h.Messenger = messenger
	h.Task.Validation.TestCommand = "check"
	h.Shell = shellFunc(func(context.Context, string, io.Writer) (int, error) {
		messenger.messages = []string{"Wait"}
		return 0, nil
	})
	if err := h.runAttempt(); err != nil || len(h.requests) != 2 {
		t.Fatalf("got %v after %d requests", err, len(h.requests))
	}
	expectSubstrings(t, h.getLastRequest().LastMessage(), "An instruction from", "> Wait")
}

func TestLessonsArePromptedAndRecordedAndToolErrorsReachTheModel(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	messenger := &fakeMessenger{}
	h.Messenger = messenger
	h.Lessons = "- Run make generate first. hunter2"
	err := h.runAttempt(newReply(ms.NewCall("record_lesson", lessonInput{"Use the mock clock"}), ms.NewCall("send_message", sendInput{Text: "Hello"}), ms.NewCall("ask_human", askInput{" "})))
	if err != nil || !slices.Equal(messenger.lessons, []string{"Use the mock clock"}) {
		t.Fatalf("got %v and the lessons %q", err, messenger.lessons)
	}
	expectSubstrings(t, h.getLastRequest().Prompt(), "Run make generate first.")
	expectSubstrings(t, h.getLastRequest().LastMessage(), "Recorded.", "no other agent", "cannot be empty")
}

// A worker can crash between saving a question and reporting it.
func TestUndeliveredQuestionIsRepeatedWithoutAModelCall(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	h.Messenger = &fakeMessenger{}
	var savedState []byte
	h.Save = func(_ context.Context, conversation []byte) (err error) {
		h.SavedConversation = conversation
		savedState, err = json.Marshal(&h.MessageState)
		return err
	}
	for range 2 {
		if f := job.AsFailure(h.runAttempt(ms.CallTool("ask_human", askInput{"Which?"}))); f == nil || f.Cause != job.CauseQuestion || f.Detail != "Which?" || len(h.requests) != 1 {
			t.Fatalf("got %+v after %d requests", f, len(h.requests))
		}
		h.MessageState.state = (savedMessageState{})
		if json.Unmarshal(savedState, &h.MessageState) != nil {
			t.Fatalf("saved %s", savedState)
		}
	}
}

func TestInjectedMessagesKeepTheirIndexInEachConversation(t *testing.T) {
	for turn, list := range map[string]string{
		`{"role":"assistant"},{"role":"user","content":[{"type":"tool_result","tool_use_id":"%s"}]}`:   "messages",
		`{"role":"assistant"},{"role":"tool","tool_call_id":"%s"}`:                                     "messages",
		`{"type":"function_call","call_id":"%[1]s"},{"type":"function_call_output","call_id":"%[1]s"}`: "input",
	} {
		messenger := &fakeMessenger{}
		attempt := &AttemptInput{Messenger: messenger}
		findIndexes := func(ids ...string) (found []int) {
			request := fmt.Sprintf(`{"model":"m", %q: [ {"role":"user","content":"Task"}`, list)
			for _, id := range ids {
				request += ", " + fmt.Sprintf(turn, id)
			}
			sent, err := attempt.injectMessages(t.Context(), []byte(request+"]}"))
			if err != nil || !json.Valid(sent) {
				t.Fatalf("got %s, %v", sent, err)
			}
			for i, message := range gjson.GetBytes(sent, list).Array() {
				if strings.Contains(message.Get("content").Str, "> Hello") {
					found = append(found, i)
				}
			}
			return found
		}
		messenger.messages = []string{"Hello"}
		actual := [][]int{findIndexes(), findIndexes("a"), findIndexes("a", "b"), findIndexes("sub1", "sub2"), findIndexes("sub1", "sub2", "sub3")}
		messenger.messages = append(messenger.messages, "Hello again")
		if actual := fmt.Sprint(append(actual, findIndexes("a", "b", "c"))); actual != "[[] [3] [3] [5] [5] [3 8]]" {
			t.Errorf("with turns like %s, the messages were at indexes %s", turn, actual)
		}
	}
}

// This measures the cost of message injection per turn of an external agent, excluding one request to the coordinator.
func BenchmarkMessagesInALargeRequest(b *testing.B) {
	var request strings.Builder
	for i := range 100 {
		fmt.Fprintf(&request, `,{"role":"assistant"},{"role":"user","content":[{"tool_use_id":"call%d","content":%q}]}`, i, strings.Repeat("a line\n", 500))
	}
	body := []byte(`{"messages":[{"role":"user"}` + request.String() + "]}")
	attempt := &AttemptInput{Messenger: &fakeMessenger{messages: []string{"Hello"}}}
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := attempt.injectMessages(b.Context(), body); err != nil {
			b.Fatal(err)
		}
	}
}
