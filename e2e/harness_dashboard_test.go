package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// dashboardClient sends API requests to a running dashboard.
type dashboardClient struct {
	URL, API, Token string
	t               *testing.T
	process         *process
}

func (h *testHarness) startDashboard() *dashboardClient {
	h.t.Helper()
	dashboard := &dashboardClient{t: h.t, process: h.startProcess("muster", "dashboard", "--json", "--listen", "127.0.0.1:0").waitForStderr("Open that link")}
	requireNoError(h.t, waitUntil(func() error { return json.Unmarshal([]byte(dashboard.process.stdout.String()), dashboard) }))
	return dashboard
}

// startHubWithDashboard starts muster serve.
func (h *testHarness) startHubWithDashboard(address string, options ...string) *dashboardClient {
	h.t.Helper()
	hub, hubInfo := h.startHub(append(options, "--dashboard", address)...)
	origin, _, _ := strings.Cut(hubInfo.Dashboard, "/#")
	return &dashboardClient{hubInfo.Dashboard, origin + "/api/v1", strings.TrimSpace(h.runShell(`cat "$MUSTER_HOME/dashboard.token"`)), h.t, hub}
}

func (s *dashboardClient) getAddress() string {
	parsed, err := url.Parse(s.URL)
	requireNoError(s.t, err)
	return parsed.Host
}

// sendRequest sends a request such as "GET /missions" with the bearer token. headers holds pairs of a name and a value.
func (s *dashboardClient) sendRequest(request, body string, headers ...string) (status int, reply io.ReadCloser) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.API+path, strings.NewReader(body))
	requireNoError(s.t, err)
	r.Header.Set("Authorization", "Bearer "+s.Token)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response, err := (&http.Client{Timeout: 3 * waitTimeout}).Do(r) //nolint:bodyclose // the caller does
	requireNoError(s.t, err)
	return response.StatusCode, response.Body
}

// expectResponse sends a request, expects expectedStatus, and returns the response body.
func (s *dashboardClient) expectResponse(expectedStatus int, request, body string, headers ...string) string {
	s.t.Helper()
	status, reply := s.sendRequest(request, body, headers...)
	defer reply.Close()
	text, err := io.ReadAll(reply)
	requireNoError(s.t, err)
	if status != expectedStatus {
		s.t.Fatalf("%s %v: status %d, expected %d: %s", request, headers, status, expectedStatus, text)
	}
	return string(text)
}

// waitForResponse polls GET path until the response contains text.
func (s *dashboardClient) waitForResponse(path, text string) {
	s.t.Helper()
	requireNoError(s.t, waitUntil(func() error { return checkContains(s.expectResponse(200, "GET "+path, ""), text) }))
}

func getJSON[T any](s *dashboardClient, path string) (value T) {
	s.t.Helper()
	requireNoError(s.t, json.Unmarshal([]byte(s.expectResponse(200, "GET "+path, "")), &value))
	return value
}

type apiPage struct {
	Items []struct {
		Task    string `json:"task_id"`
		Version string
	}
	Next string
}
