package pullrequest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
)

// Source: the limitations of fine-grained tokens, in "Managing your personal access tokens" on docs.github.com.
func TestContractFineGrainedTokenReadsActionsInsteadOfChecks(t *testing.T) {
	responses := map[string]string{
		"actions/runs": `{"workflow_runs": [{"id": 3, "workflow_id": 1, "status": "completed", "conclusion": "failure"},
			{"id": 2, "workflow_id": 1, "status": "completed", "conclusion": "failure"}, {"id": 1, "workflow_id": 2, "status": "queued"}]}`,
		"actions/runs/3/jobs": `{"jobs": [{"id": 30, "name": "unit", "status": "completed", "conclusion": "failure"},
			{"id": 31, "name": "lint", "status": "completed", "conclusion": "success"}]}`,
		"actions/runs/1/jobs": `{"jobs": []}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, isPermitted := responses[strings.TrimPrefix(request.URL.Path, "/repos/acme/widget/")]
		if !isPermitted {
			w.WriteHeader(http.StatusForbidden)
			body = `{"message": "Resource not accessible by personal access token"}`
		}
		fmt.Fprint(w, body)
	}))
	defer server.Close()
	address := server.URL + "/"
	client, err := github.NewClient(github.WithURLs(&address, &address))
	if err != nil {
		t.Fatal(err)
	}
	var notices []checkSource
	logf := func(format string, args ...any) { notices = append(notices, checkSource(fmt.Sprintf(format, args...))) }
	r := &repo{Options: &Options{Logf: logf}, github: client, deniedSources: map[checkSource]bool{}}
	r.owner = "acme"
	r.name = "widget"
	for range 2 {
		failures, isRunning, err := r.readChecks(t.Context(), "0123")
		if err != nil || !isRunning || len(failures) != 1 || failures[0].name != "unit" || failures[0].run.GetID() != 30 {
			t.Fatalf("got the failures %+v, running %v, and %v; expected the job unit, with others running", failures, isRunning, err)
		}
	}
	if expected := []checkSource{checksSource, statusesSource}; !slices.Equal(notices, expected) {
		t.Errorf("the notices are %q, expected %q", notices, expected)
	}
}
