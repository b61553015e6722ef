package modelserver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// errorRecorder records the test failures that the server reports.
type errorRecorder struct {
	testing.TB
	text string
}

func (c *errorRecorder) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func postRequest(s *Server, format Format, key, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, string(format), strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+key)
	r.Header.Set("Anthropic-Version", "2023-06-01")
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func TestMalformedRequestsFailTheTest(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	)
	for _, c := range []struct {
		format           Format
		fields, expected string
	}{
		{Messages, `"messages":[` + user + `]`, "max_tokens"},
		{Messages, `"max_tokens":9,"messages":[{"role":"user","content":[{"type":"text","text":" "}]}]`, "blank"},
		{Messages, `"max_tokens":2000,"thinking":{"budget_tokens":2000},"messages":[` + user + `]`, "budget_tokens"},
		{Messages, `"max_tokens":9,"system":[` + strings.Repeat(marked+",", 4) + marked + `],"messages":[` + user + `]`, "at most 4"},
		{Messages, `"max_tokens":9,"messages":[` + user + `,{"role":"assistant","content":[{"type":"tool_use","id":"a","input":{}}]},` + user + `]`, "no result"},
		{Messages, `"max_tokens":9,"messages":[` + user + `,{"role":"assistant","content":[{"type":"thinking","signature":"x"}]},` + user + `]`, "has changed"},
		{Chat, `"messages":[` + user + `,{"role":"tool","tool_call_id":"a","content":"x"}]`, "matches no call"},
		{Chat, `"messages":[` + user + `,{"role":"assistant","content":"x"}]`, "end with a user message"},
		{Responses, `"input":[` + user + `,{"type":"reasoning","id":"rs_1"},` + user + `]`, "encrypted_content"},
	} {
		recorder := &errorRecorder{TB: t}
		s := New(recorder, ReplyInOrder())
		w := postRequest(s, c.format, Key, `{"model":"m",`+c.fields+`}`)
		if w.Code != http.StatusBadRequest || !strings.Contains(recorder.text, c.expected) || s.Bill().Total() != 0 {
			t.Errorf("%s: status %d, error %q, bill %+v; expected an unbilled 400 that mentions %q", c.fields, w.Code, recorder.text, s.Bill(), c.expected)
		}
	}
}

func TestWrongKeyIsCountedAndNotBilled(t *testing.T) {
	s := New(t, ReplyInOrder())
	if w := postRequest(s, Responses, "wrong", `{"model":"m","input":"hi"}`); w.Code != http.StatusUnauthorized || s.RequestCount() != 1 || s.Bill() != (Bill{}) {
		t.Errorf("status %d, %d requests, bill %+v", w.Code, s.RequestCount(), s.Bill())
	}
}

func TestBillFollowsTheOutputLimit(t *testing.T) {
	s := New(t, ReplyInOrder(Reply{Text: "long", OutputTokens: 50}))
	reply := postRequest(s, Messages, Key, `{"model":"m","max_tokens":10,"messages":[{"role":"user","content":"1234"}]}`).Body.String()
	if expected := (Bill{Input: 1, Output: 10}); s.Bill() != expected {
		t.Errorf("bill %+v, expected %+v", s.Bill(), expected)
	}
	if !strings.Contains(reply, `"stop_reason":"max_tokens"`) || !strings.Contains(reply, `"text":"lo"`) {
		t.Errorf("the reply was not truncated at the output limit: %s", reply)
	}
}
