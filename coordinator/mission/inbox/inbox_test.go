package inbox

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

var (
	startTime   = time.Unix(1e9, 0).UTC()
	userSender  = Sender{Name: "user", IsUser: true}
	agentSender = Sender{Name: "B"}
)

// sendToA delivers a message to task A.
func sendToA(t *testing.T, store *Store, sender Sender, number int64, priority spec.Priority) {
	t.Helper()
	message, err := NewMessage(job.SendMessageRequest{Text: "text", Priority: priority}, sender, number, startTime)
	if err != nil {
		t.Fatal(err)
	}
	store.Deliver(*message, []string{"A"})
}

func listNumbers(page job.InboxPage) (numbers []int64) {
	for _, message := range page.Messages {
		numbers = append(numbers, message.Number)
	}
	return numbers
}

func expectEqual[T any](t *testing.T, subject string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s is %+v, expected %+v", subject, actual, expected)
	}
}

// This is the example in the package documentation.
func TestPagesAreOrderedByPriorityAndResumeAtTheCursor(t *testing.T) {
	var store Store
	sendToA(t, &store, userSender, 5, spec.Low)
	sendToA(t, &store, userSender, 6, spec.Normal)
	page, unreadNumbers := store.GetPage("A", job.InboxCursor{}, startTime)
	expectEqual(t, "the first page", listNumbers(page), []int64{6, 5})
	store.MarkRead("A", unreadNumbers)

	sendToA(t, &store, userSender, 9, spec.High)
	page, _ = store.GetPage("A", page.Next, startTime)
	expectEqual(t, "the second page", listNumbers(page), []int64{9})

	page, unreadNumbers = store.GetPage("A", job.InboxCursor{}, startTime)
	expectEqual(t, "the page of a new attempt", listNumbers(page), []int64{9, 6, 5})
	expectEqual(t, "its unread messages", unreadNumbers, []int64{9})
	page, _ = store.GetPage("A", job.InboxCursor{}, startTime.Add(defaultTTL))
	expectEqual(t, "the page after the TTL", listNumbers(page), nil)
}

func TestAgentsCannotFillTheInboxForUsers(t *testing.T) {
	var store Store
	for number := range int64(maxReceived) {
		expectEqual(t, "whether the sender is refused", store.CheckSendLimit("B") != nil, number >= maxSent)
		expectEqual(t, "the capacity error", store.CheckCapacity("A", agentSender), nil)
		sendToA(t, &store, agentSender, number+1, spec.Critical)
	}
	expectEqual(t, "whether an agent is refused", store.CheckCapacity("A", agentSender) != nil, true)
	expectEqual(t, "the capacity error for a user", store.CheckCapacity("A", userSender), nil)
	page, _ := store.GetPage("A", job.InboxCursor{}, startTime)
	expectEqual(t, "the page size", len(page.Messages), PageSize)
	expectEqual(t, "HasMore", page.HasMore, true)
	expectEqual(t, "an agent's highest priority", page.Messages[0].Priority, spec.High)
}

func TestInvalidMessagesAreRefused(t *testing.T) {
	for name, request := range map[string]job.SendMessageRequest{
		"blank text":       {Text: " \n"},
		"oversized text":   {Text: strings.Repeat("x", MaxTextBytes+1)},
		"unknown priority": {Text: "text", Priority: "SOON"},
		"negative TTL":     {Text: "text", TTL: -1},
	} {
		if _, err := NewMessage(request, userSender, 1, startTime); err == nil {
			t.Errorf("a message with %s was accepted", name)
		}
	}
}

func TestAnswersAndHintsCloseTheQuestionAndReachSubtasks(t *testing.T) {
	var store Store
	failure := &job.Failure{Cause: job.CauseQuestion, Detail: "Which?"}
	store.OpenQuestion("parent", 3, failure)
	store.AnswerQuestion("parent", "user", "This")
	expectEqual(t, "the answered question", store.GetQuestion("parent"), Question{JobID: 3, Failure: failure, Answer: "This"})

	store.OpenQuestion("child", 4, failure)
	store.AddHint("parent", "user", "hint")
	store.AddHint("child", "user", "hint")
	expectEqual(t, "IsOpen after a hint", store.GetQuestion("child").IsOpen, false)
	expectEqual(t, "the guidance", store.ListGuidance([]string{"parent", "child"}),
		[]Guidance{{User: "user", Text: "This", IsAnswer: true, Question: "Which?"}, {User: "user", Text: "hint"}})
}

func TestStoreIsSerializable(t *testing.T) {
	var store Store
	sendToA(t, &store, agentSender, 1, spec.Low)
	store.AddHint("A", "user", "hint")
	store.OpenQuestion("A", 3, &job.Failure{Detail: "Which?"})
	data, err := binarycodec.Marshal(&store)
	if err != nil {
		t.Fatal(err)
	}
	var decoded Store
	if err := binarycodec.Unmarshal(data, &decoded); err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "the decoded store", decoded, store)
}
