package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/retry"
)

// sendMessages starts a request, and returns a channel that receives the response's body.
func sendMessages(t *testing.T, server *modelserver.Server, messages string) <-chan string {
	body := `{"model": "m", "max_tokens": 100, "system": "Be brief", "tools": [{"name": "read_file", "input_schema": {"type": "object"}}], "messages": [` + messages + `]}`
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, string(modelserver.Messages), strings.NewReader(body))
	request.Header.Set("X-Api-Key", modelserver.Key)
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response := make(chan string, 1)
	go func() {
		recorder := httptest.NewRecorder()
		server.ServeHTTP(recorder, request)
		content, _ := io.ReadAll(recorder.Body)
		response <- string(content)
	}()
	return response
}

func TestRelayShowsRequestsAndWaitsForReplies(t *testing.T) {
	directory := t.TempDir()
	server := newRelayServer(t.Context(), directory)
	waitForFile := func(name string) string {
		content, err := retry.DoValue(t.Context(), retry.Policy{MaxAttempts: 1000, Delay: pollInterval}, func() ([]byte, error) {
			return os.ReadFile(filepath.Join(directory, name))
		})
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	writeReply := func(name, content string) {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expectContains := func(actual, expected string) {
		t.Helper()
		if !strings.Contains(actual, expected) {
			t.Errorf("%q lacks %q", actual, expected)
		}
	}

	const firstMessage = `{"role": "user", "content": "Fix the parser"}`
	response := sendMessages(t, server, firstMessage)
	for _, expected := range []string{"read_file", "Be brief", "Fix the parser"} {
		expectContains(waitForFile("1.request.md"), expected)
	}
	writeReply("1.reply.json", `{"call": []}`)
	waitForFile("1.error.txt")
	writeReply("1.reply.json", `{"calls": [{"name": "read_file", "input": {"path": "a.go"}}]}`)
	expectContains(<-response, `"input":{"path":"a.go"}`)

	response = sendMessages(t, server, firstMessage+`,
		{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "read_file", "input": {"path": "a.go"}}]},
		{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "package a"}]}`)
	const expected = "# Request 2: agent, m\n\nThis continues the conversation of request 1.\n\n## Result of call 1\n\npackage a\n"
	if actual := waitForFile("2.request.md"); actual != expected {
		t.Errorf("the second request is %q, expected %q", actual, expected)
	}
	writeReply("2.reply.json", `{"text": "Done."}`)
	expectContains(<-response, "Done.")
	expectContains(waitForFile("bill.tsv"), "\n2\tagent\tm\t")
}
