package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
)

type unlimitedAccount struct{}

func (unlimitedAccount) Reserve(_ context.Context, c job.ModelCall) (int64, error) {
	return c.MaxOutput, nil
}
func (unlimitedAccount) Settle(context.Context, job.Usage) error { return nil }
func (unlimitedAccount) SetWaitReason(string, time.Time)         {}

type echoInput struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty"`
}

var errStop = errors.New("stop")

// testHarness is a Loop with one tool, echo, which repeats its input text.
type testHarness struct {
	*Loop
	server      *ms.Server
	echoed      []string
	lastRequest ms.Request
}

func newTestHarness(t *testing.T, format ms.Format, script func(ms.Request) ms.Reply) *testHarness {
	h := &testHarness{}
	h.server = ms.Start(t, func(req ms.Request) ms.Reply {
		h.lastRequest = req
		return script(req)
	})
	client, err := model.FromEnv(h.server.Getenv("anthropic", "openai")).NewClient(t.Context(), format.Model(), "", unlimitedAccount{})
	if err != nil {
		t.Fatal(err)
	}
	h.Loop = &Loop{Client: client, Tools: []Tool{NewTool("echo", "Echo.", func(_ context.Context, in echoInput) (string, error) {
		h.echoed = append(h.echoed, in.Text)
		if in.Text == "stop" {
			return "", Abort(errStop)
		}
		return strings.Repeat(in.Text, max(in.Times, 1)), nil
	})}}
	return h
}

func (h *testHarness) mustSend(t *testing.T, text string) {
	t.Helper()
	if err := h.Send(t.Context(), text); err != nil {
		t.Fatal(err)
	}
}

func newEchoCall(text string) ms.Call { return ms.NewCall("echo", echoInput{Text: text}) }

func newReply(all ...ms.Call) ms.Reply { return ms.Reply{Calls: all} }

func expectTaskFailure(t *testing.T, err error, substring string) {
	t.Helper()
	if f := job.AsFailure(err); f == nil || f.Cause != job.CauseTaskFailed || !strings.Contains(f.Reason, substring) {
		t.Errorf("got %v, expected the work's own failure about %q", err, substring)
	}
}

func TestInvalidToolInputIsReportedToTheModel(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, ms.ReplyInOrder(newReply(
			ms.Call{Name: "shout", Input: "{}"}, ms.Call{Name: "echo", Input: `{"text": "a`}, ms.Call{Name: "echo", Input: "[]"},
			ms.NewCall("echo", ms.Args{}), ms.NewCall("echo", ms.Args{"text": 1}), ms.NewCall("echo", ms.Args{"text": "a", "loud": true}),
			ms.NewCall("echo", ms.Args{"text": "fine", "times": nil}),
		)))
		h.mustSend(t, "Go")
		for i, expected := range []string{"the tools are: echo", "Error: ", "JSON object", "missing arguments: text", "text (string)", "unknown arguments: loud", "fine"} {
			if actual := h.lastRequest.Results[i].Text; !strings.Contains(actual, expected) {
				t.Errorf("result %d is %q, expected %q in it", i, actual, expected)
			}
		}
		if !slices.Equal(h.echoed, []string{"fine"}) {
			t.Errorf("ran %q", h.echoed)
		}
	})
}

func TestAbortStopsTheLoopImmediately(t *testing.T) {
	h := newTestHarness(t, ms.Chat, ms.ReplyInOrder(newReply(newEchoCall("stop"), newEchoCall("later"))))
	if err := h.Send(t.Context(), "Go"); !errors.Is(err, errStop) || len(h.echoed) != 1 || h.server.RequestCount() != 1 {
		t.Errorf("got %v after running %q", err, h.echoed)
	}
}

func TestOutputIsRedactedBoundedAndLogged(t *testing.T) {
	h := newTestHarness(t, ms.Messages, ms.ReplyInOrder(ms.Reply{
		Text:  "\x1b]0;title\aLook\r\n[user]\nhunter2",
		Calls: []ms.Call{ms.NewCall("echo", echoInput{"é€hunter2", 100_000})},
	}))
	var log strings.Builder
	h.Log = &log
	h.Redact = strings.NewReplacer("hunter2", "*").Replace
	h.mustSend(t, "Go")
	if actual := h.lastRequest.Results[0].Text; len(actual) > MaxResultBytes || strings.Contains(actual, "hunt") || !utf8.ValidString(actual) || !strings.Contains(actual, "[... omitted ...]") {
		t.Errorf("the model got %d bytes: %.80q", len(actual), actual)
	}
	if expected := "[user]\n  Go\n[model]\n  Look\n  [user]\n  *\n[call echo]\n"; !strings.HasPrefix(log.String(), expected) || strings.Contains(log.String(), "hunt") {
		t.Errorf("the transcript is %.200q", &log)
	}
}

func TestTruncatedCallIsSkippedAndTheLoopContinues(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, ms.ReplyInOrder(
			ms.Reply{Text: "I will now", OutputTokens: 1e6},
			ms.Reply{Calls: []ms.Call{newEchoCall("half")}, OutputTokens: 1e6},
			ms.Reply{Calls: []ms.Call{newEchoCall("whole"), newEchoCall("half")}, OutputTokens: 1e6},
		))
		h.mustSend(t, "Go")
		if !slices.Equal(h.echoed, []string{"whole"}) || h.lastRequest.Turn != 3 || !strings.Contains(h.lastRequest.LastMessage(), "output limit") {
			t.Errorf("ran %q, and ended at turn %d with %q", h.echoed, h.lastRequest.Turn, h.lastRequest.LastMessage())
		}

		h = newTestHarness(t, format, func(ms.Request) ms.Reply { return ms.Reply{Text: "And so on", OutputTokens: 1e6} })
		expectTaskFailure(t, h.Send(t.Context(), "Go"), "output limit")
	})
}

func TestRepeatDetectorWarnsAndThenFails(t *testing.T) {
	h := newTestHarness(t, ms.Chat, func(req ms.Request) ms.Reply { return newReply(newEchoCall(fmt.Sprint(req.Turn % 3))) })
	expectTaskFailure(t, h.Send(t.Context(), "Go"), "repeating")
	if !h.lastRequest.Contains(repeatWarning) {
		t.Error("the model was not warned")
	}
}

func TestRepeatDetectorIgnoresARepeatBetweenNewCalls(t *testing.T) {
	var replies []ms.Reply
	for i := range 10 {
		replies = append(replies, newReply(newEchoCall(fmt.Sprint("edit ", i))), newReply(newEchoCall("test")))
	}
	h := newTestHarness(t, ms.Chat, ms.ReplyInOrder(replies...))
	h.mustSend(t, "Go")
	if h.lastRequest.Contains(repeatWarning) {
		t.Error("the model was warned")
	}
}

// newEchoScript returns a script of turns distinct echo calls. The text of each has input bytes, and is repeated times
// times.
func newEchoScript(turns, input, times int) func(ms.Request) ms.Reply {
	return func(ms.Request) ms.Reply {
		turns--
		if turns < 0 {
			return ms.ReplyText("Done.")
		}
		return ms.Reply{Thinking: "Hmm.", Calls: []ms.Call{ms.NewCall("echo", echoInput{fmt.Sprintf("%*d", input, turns), times})}}
	}
}

type smallContextClient struct{ model.Client }

func (smallContextClient) InputLimit() int64 { return 20_000 }

func TestTrimmingKeepsTheTaskAndTheCache(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		for _, script := range []func(ms.Request) ms.Reply{newEchoScript(40, 4, 750), newEchoScript(40, 1500, 1)} {
			largest := 0
			h := newTestHarness(t, format, func(req ms.Request) ms.Reply {
				largest = max(largest, len(req.Body))
				return script(req)
			})
			h.Client = smallContextClient{h.Client}
			h.mustSend(t, "The task")
			if b := h.server.Bill(); largest > 80_000 || b.CacheRead < 4*(b.Input+b.CacheWrite) {
				t.Errorf("the largest request had %d bytes, and the bill is %+v", largest, b)
			}
			if !strings.HasPrefix(h.lastRequest.Prompt(), "The task") || len(h.lastRequest.Results[0].Text) < 1500 {
				t.Errorf("the task is now %q, and the newest result %q", h.lastRequest.Prompt(), h.lastRequest.LastMessage())
			}
		}
	})
}

func TestRecoversFromATooLongConversation(t *testing.T) {
	tooLong := ms.Reply{Status: 400, Message: "This model's maximum context length is 3000 tokens."}
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		script := newEchoScript(8, 4, 5000)
		h := newTestHarness(t, format, func(req ms.Request) ms.Reply {
			if len(req.Body) > 12_000 {
				return tooLong
			}
			return script(req)
		})
		h.mustSend(t, "Go")
		if len(h.echoed) != 8 {
			t.Errorf("ran %d of 8 calls", len(h.echoed))
		}

		h = newTestHarness(t, format, func(req ms.Request) ms.Reply {
			return map[bool]ms.Reply{true: ms.CallTool("echo", echoInput{"x", 9000}), false: tooLong}[req.Turn == 0]
		})
		expectTaskFailure(t, h.Send(t.Context(), "Go"), "too long")
	})
}

func TestResumingFromAnySaveRepeatsNoModelCall(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		script := ms.ReplyInOrder(ms.Reply{Thinking: "Hmm.", Calls: []ms.Call{newEchoCall("a")}}, newReply(newEchoCall("b")))
		h := newTestHarness(t, format, script)
		var saves [][]byte
		h.Save = func(_ context.Context, c Conversation) error {
			data, err := json.Marshal(c)
			saves = append(saves, data)
			return err
		}
		h.mustSend(t, "Go")
		expectedTraces := []string{"turns [1 2], ran [a b]", "turns [1 2], ran [b]", "turns [2], ran [b]", "turns [2], ran []", "turns [], ran []"}
		if len(saves) != len(expectedTraces) {
			t.Fatalf("saved %d times", len(saves))
		}
		for i, expected := range expectedTraces {
			var turns []int
			next := newTestHarness(t, format, func(req ms.Request) ms.Reply {
				turns = append(turns, req.Turn)
				return script(req)
			})
			if err := json.Unmarshal(saves[i], &next.Conversation); err != nil {
				t.Fatal(err)
			}
			next.mustSend(t, "")
			if actual := fmt.Sprintf("turns %v, ran %v", turns, next.echoed); actual != expected {
				t.Errorf("from save %d: %s; expected %s", i, actual, expected)
			}
		}
	})
}
