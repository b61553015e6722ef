package pullrequest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"

	"github.com/muster/muster/coordinator/mission"
)

// The markers are stored in pull request bodies and parsed by later releases, so they never change.
func TestBodyMarkersAreStable(t *testing.T) {
	m := &mission.Mission{Config: mission.Config{ID: "abc123"}}
	desc := &description{mission: m, repo: &mission.Repo{}, incompleteReason: "a task failed", preexisting: true}
	body := desc.insertInto("User text.")
	var actual []string
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "<!--") {
			actual = append(actual, strings.TrimSpace(line))
		}
	}
	expected := []string{"<!-- muster abc123 -->", "<!-- joined -->", "<!-- partial -->", "<!-- /muster abc123 -->"}
	if !slices.Equal(actual, expected) {
		t.Errorf("markers = %q, expected %q", actual, expected)
	}
	if !desc.isIn(body) || !desc.hasMarker(body, preexistingMarker) || !desc.hasMarker(body, partialMarker) {
		t.Errorf("the markers are not found in the body:\n%s", body)
	}
	if partialPrefix != "[Partial] " {
		t.Errorf("title prefix = %q, expected %q", partialPrefix, "[Partial] ")
	}
}

// Feedback counts as handled if the mission has a task with its id, so the ids never change.
func TestFollowUpTaskIDsAreStable(t *testing.T) {
	const head = "0123456789abcdef0123456789abcdef01234567"
	const author = `"user": {"login": "maintainer"}, "body": "Rename this."`
	responses := map[string]string{
		"commits/" + head + "/check-runs":     `{"check_runs": [{"name": "unit", "status": "completed", "conclusion": "failure"}]}`,
		"commits/" + head + "/status":         `{"statuses": [{"context": "lint", "state": "error"}]}`,
		"pulls/7/reviews":                     `[{"id": 101, "state": "CHANGES_REQUESTED", ` + author + `}]`,
		"pulls/7/comments":                    `[{"id": 202, ` + author + `}]`,
		"issues/7/comments":                   `[{"id": 303, ` + author + `}]`,
		"collaborators/maintainer/permission": `{"permission": "write"}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = fmt.Fprint(w, responses[strings.TrimPrefix(request.URL.Path, "/repos/acme/widget/")])
	}))
	defer server.Close()
	address := server.URL + "/"
	client, err := github.NewClient(github.WithURLs(&address, &address))
	if err != nil {
		t.Fatal(err)
	}
	r := &repo{Options: &Options{}, github: client, pull: &github.PullRequest{Number: new(7)}, ignoredAuthors: map[string]bool{}}
	r.owner = "acme"
	r.name = "widget"
	checkTasks, err := r.buildFailedCheckTasks(t.Context(), &mission.Mission{}, head)
	if err != nil {
		t.Fatal(err)
	}
	commentTasks, err := r.buildCommentTasks(t.Context(), &mission.Mission{})
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, task := range slices.Concat(checkTasks, commentTasks) {
		actual = append(actual, task.ID)
		if !isFollowUp(task.ID) {
			t.Errorf("isFollowUp(%q) = false, expected true", task.ID)
		}
	}
	expected := []string{"pr7-checks-01234567896a08", "pr7-review-101", "pr7-comment-202", "pr7-note-303"}
	if !slices.Equal(actual, expected) {
		t.Errorf("task ids = %q, expected %q", actual, expected)
	}
}
