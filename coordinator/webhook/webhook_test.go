package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// testHarness connects a webhook to a mission and a scripted receiver without a network, so that synctest can simulate time.
type testHarness struct {
	*Webhook
	t       *testing.T
	mission mission.Mission
	respond func(attempt int, w http.ResponseWriter, r *http.Request)

	mu    sync.Mutex
	posts []receivedPost
}

type receivedPost struct {
	Message
	receivedAt time.Time
	size       int
}

func newTestHarness(t *testing.T, respond func(int, http.ResponseWriter, *http.Request)) *testHarness {
	w, err := Start("https://hooks.invalid/secret", "")
	if err != nil {
		t.Fatal(err)
	}
	h := &testHarness{Webhook: w, t: t, respond: respond}
	w.receiver.client.Transport = h
	h.appendEvents(mission.Event{Payload: &mission.Created{Config: &mission.Config{ID: "m1"}}})
	return h
}

func (h *testHarness) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	p := receivedPost{receivedAt: time.Now(), size: len(body)}
	if err := json.Unmarshal(body, &p.Message); err != nil || p.ID != request.Header.Get("Webhook-Id") {
		h.t.Errorf("%v: %s", err, body)
	}
	h.mu.Lock()
	h.posts = append(h.posts, p)
	attempt := len(h.posts)
	h.mu.Unlock()
	response := httptest.NewRecorder()
	h.respond(attempt, response, request)
	return response.Result(), request.Context().Err()
}

func (h *testHarness) appendEvents(events ...mission.Event) {
	for i := range events {
		events[i].Seq = h.mission.Seq + int64(i) + 1
		events[i].Time = time.Now()
	}
	record, _ := mission.EncodeRecord(events)
	events, err := h.mission.Replay(record, nil)
	if err != nil {
		h.t.Fatal(err)
	}
	h.Observe(&h.mission, events)
}

func (h *testHarness) addTask(id string, state mission.TaskState, failure job.Failure) {
	h.appendEvents(
		mission.Event{TaskID: id, Payload: &mission.TaskAdded{Spec: &spec.Task{ID: id}}},
		mission.Event{TaskID: id, Payload: &mission.TaskStateChanged{State: state, Failure: &failure}},
	)
}

func (h *testHarness) addFailedTask(id string) {
	h.addTask(id, mission.TaskFailed, job.Failure{Cause: job.CauseTaskFailed, Reason: "its test failed", Detail: strings.Repeat("é", 6000)})
}

func respondOK(int, http.ResponseWriter, *http.Request) {}

func TestManyFailuresAreBatchedWithoutHidingOtherActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHarness(t, respondOK)
		for i := range 1000 {
			h.addFailedTask(fmt.Sprint("T", i))
			time.Sleep(60 * time.Millisecond)
		}
		h.addTask("capped", mission.TaskWaiting, job.Failure{Cause: job.CauseOverBudget, Reason: "its budget is spent"})
		h.Close()
		actionCount := 0
		for _, p := range h.posts {
			actionCount += len(p.PendingActions) + p.OmittedCount
			if p.size > 64<<10 {
				t.Errorf("a message has %d bytes", p.size)
			}
		}
		if last := h.posts[len(h.posts)-1]; actionCount != 1001 || len(h.posts) > 10 || !strings.Contains(last.Text, "capped waits for more budget") {
			t.Errorf("%d messages reported %d actions, expected at most 10 and 1001; the last text is:\n%s", len(h.posts), actionCount, last.Text)
		}
	})
}

func TestRetriesKeepTheIDAndRespectTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recoveryTime := time.Now().Add(10 * time.Minute)
		h := newTestHarness(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			if time.Now().Before(recoveryTime) {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		h.addFailedTask("A")
		time.Sleep(time.Minute)
		h.addFailedTask("B")
		h.addFailedTask("retried")
		h.appendEvents(mission.Event{TaskID: "retried", Payload: &mission.TaskStateChanged{State: mission.TaskPending}})
		time.Sleep(20 * time.Minute)
		h.Close()
		attempts := h.posts[:len(h.posts)-1]
		last := h.posts[len(h.posts)-1]
		for i, p := range attempts {
			if p.ID != attempts[0].ID || i >= breakerThreshold && p.receivedAt.Sub(attempts[i-1].receivedAt) < breakerCooldown {
				t.Errorf("attempt %d has id %s at %s, expected the first id and one attempt in each cooldown", i, p.ID, p.receivedAt)
			}
		}
		if attempts[len(attempts)-1].receivedAt.Before(recoveryTime) || last.ID == attempts[0].ID || len(last.PendingActions) != 1 || last.PendingActions[0].Task != "B" {
			t.Errorf("after %d attempts, message %s has %d actions, expected a new id and only task B", len(attempts), last.ID, len(last.PendingActions))
		}
	})
}

func TestStatusCodeDeterminesRetry(t *testing.T) {
	for code, attempts := range map[int]int{204: 1, 302: 1, 404: 1, 408: 2, 429: 2, 503: 2} {
		synctest.Test(t, func(t *testing.T) {
			h := newTestHarness(t, func(attempt int, w http.ResponseWriter, _ *http.Request) {
				if attempt == 1 {
					w.Header().Set("Retry-After", "30")
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(code)
				}
			})
			h.addFailedTask("A")
			time.Sleep(time.Hour)
			h.Close()
			if len(h.posts) != attempts || attempts == 2 && h.posts[1].receivedAt.Sub(h.posts[0].receivedAt) != 30*time.Second {
				t.Errorf("status %d caused %d attempts, expected %d, 30 s apart", code, len(h.posts), attempts)
			}
		})
	}
}

func TestCloseReattemptsImmediatelyUntilTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHarness(t, func(attempt int, w http.ResponseWriter, request *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			if attempt > breakerThreshold {
				<-request.Context().Done()
			}
		})
		h.addFailedTask("A")
		time.Sleep(breakerCooldown / 2)
		startTime := time.Now()
		h.Close()
		if len(h.posts) != breakerThreshold+1 || time.Since(startTime) != closeTimeout {
			t.Errorf("%d attempts, and closing took %s", len(h.posts), time.Since(startTime))
		}
	})
}

func TestModelTextIsEscaped(t *testing.T) {
	const modelText = "<!channel> @here [see](http://x.invalid) \x1b[2J&\nNext: rm"
	m := Message{MissionID: "m1", Title: modelText, PendingActions: []mission.PendingAction{{Kind: mission.ActionAnswer, Task: "A", Text: modelText, Evidence: modelText}}}
	m.renderText()
	for _, markup := range []string{"<", ">", "@here", "](", "\x1b", "\nNext: rm"} {
		if strings.Contains(m.Text, markup) {
			t.Errorf("%q is not escaped in:\n%s", markup, m.Text)
		}
	}
	if m.PendingActions[0].Text != modelText || !strings.Contains(m.Text, "A asks: &lt;!channel&gt;") {
		t.Errorf("the original text is missing: %+v", m)
	}
}

func TestSuggestedCommandsContainOnlyShellSafeIDs(t *testing.T) {
	for id, expected := range map[string]string{"NET-1/a.go": "NET-1/a.go", "a; touch b": "TASK", "$(id)": "TASK", "--all": "TASK"} {
		m := &Message{MissionID: "m1", PendingActions: []mission.PendingAction{{Kind: mission.ActionApprovePlan, Task: id}}}
		m.renderText()
		if !strings.HasSuffix(m.Text, "Next: muster diff "+expected+" -m m1, then approve or reject") {
			t.Errorf("the text has an unexpected command: %s", m.Text)
		}
	}
}

func TestMergeCheckSendsNoMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHarness(t, respondOK)
		h.mission.CheckedMissionID = "m0"
		h.addFailedTask("merge")
		h.Close()
		if len(h.posts) > 0 {
			t.Errorf("expected no message, received %s", h.posts[0].Text)
		}
	})
}
