package pullrequest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-github/v93/github"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/truncate"
)

const (
	// maxPendingCheckPolls is how many polls a failure waits for running checks, which often fail for the same cause.
	maxPendingCheckPolls = 10
	// maxDetailedChecks bounds the failures whose annotations and logs are fetched.
	maxDetailedChecks = 3
	logTailBytes      = 6 << 10
	actionsAppSlug    = "github-actions"
)

// checkFailure is a check run or, if run is nil, a commit status.
type checkFailure struct {
	name, summary string
	run           *github.CheckRun
}

// buildFailedCheckTasks returns one task for all failures on the commit head. Its id derives from head and the
// checks' names, so a check that fails again after a rerun gets no second task.
func (r *repo) buildFailedCheckTasks(ctx context.Context, m *mission.Mission, head string) ([]spec.Task, error) {
	failures, running, err := r.readChecks(ctx, head)
	if err != nil || len(failures) == 0 {
		return nil, err
	}
	if running && r.pendingPollCounts[head] < maxPendingCheckPolls {
		r.pendingPollCounts[head]++
		if r.pendingPollCounts[head] == 1 {
			r.Logf("A check has failed at %.10s. Waiting for those that still run.", head)
		}
		return nil, nil
	}
	slices.SortFunc(failures, func(a, b checkFailure) int { return strings.Compare(a.name, b.name) })
	var names []string
	for _, f := range failures {
		names = append(names, f.name)
	}
	id := r.formatTaskID("checks", head[:10]+git.ComputeDigest(strings.Join(slices.Compact(names), "\n"))[:4])
	if m.Task(id) != nil {
		return nil, nil
	}
	var report strings.Builder
	for i, f := range failures {
		fmt.Fprintf(&report, "Check: %s\n%s\n", f.name, truncate.Runes(strings.TrimSpace(f.summary), 2000))
		if f.run != nil && i < maxDetailedChecks {
			report.WriteString(r.fetchAnnotations(ctx, f.run) + r.fetchLogTail(ctx, f.run) + "\n")
		}
	}
	return []spec.Task{r.newFollowUpTask(id, "Fix the pull request's failed checks",
		"The checks below failed on this branch's pull request. Find the cause in the code, and fix it. Do not weaken or remove a check or a test. "+
			"If the cause is not in this repository, change nothing.", report.String())}, nil
}

func (r *repo) readChecks(ctx context.Context, head string) (failures []checkFailure, running bool, err error) {
	runs, err := r.listCheckRuns(ctx, head)
	if err != nil {
		return nil, false, err
	}
	for _, run := range runs {
		running = running || run.GetStatus() != "completed"
		if out := run.GetOutput(); slices.Contains([]string{"failure", "timed_out"}, run.GetConclusion()) {
			failures = append(failures, checkFailure{run.GetName(), strings.Join([]string{run.GetConclusion(), out.GetTitle(), out.GetSummary(), out.GetText()}, "\n"), run})
		}
	}
	statuses, err := readIfPermitted(r, statusesSource, func() ([]*github.RepoStatus, error) {
		return listAllPages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
			combined, response, err := r.github.Repositories.GetCombinedStatus(ctx, r.owner, r.name, head, &page)
			return combined.GetStatuses(), response, err
		})
	})
	for _, status := range statuses {
		running = running || status.GetState() == "pending"
		if status.GetState() == "failure" || status.GetState() == "error" {
			failures = append(failures, checkFailure{name: status.GetContext(), summary: status.GetDescription()})
		}
	}
	return failures, running, err
}

// fetchAnnotations returns the first 10 annotations of run. After an error, the task is created without them.
func (r *repo) fetchAnnotations(ctx context.Context, run *github.CheckRun) string {
	if run.GetOutput().GetAnnotationsCount() == 0 {
		return ""
	}
	list, _, err := r.github.Checks.ListCheckRunAnnotations(ctx, r.owner, r.name, run.GetID(), &github.ListOptions{PerPage: 10})
	if err != nil {
		r.Logf("The annotations of %s could not be read: %v", run.GetName(), err)
	}
	var text strings.Builder
	for _, a := range list {
		fmt.Fprintf(&text, "%s:%d: %s\n", a.GetPath(), a.GetStartLine(), truncate.Runes(redact.New().String(a.GetMessage()), 300))
	}
	return text.String()
}

// fetchLogTail returns the evidence in an Actions job's log, up to its last error. Its check run has no other detail.
func (r *repo) fetchLogTail(ctx context.Context, run *github.CheckRun) string {
	if run.GetApp().GetSlug() != actionsAppSlug {
		return ""
	}
	text, err := r.downloadJobLog(ctx, run.GetID())
	if err != nil {
		r.Logf("The log of %s could not be read, so the agent gets only its summary. Does the token have the permission actions: read?", run.GetName())
		return ""
	}
	if errorIndex := strings.LastIndex(text, "##[error]"); errorIndex >= 0 {
		line, _, _ := strings.Cut(text[errorIndex:], "\n")
		text = text[:errorIndex+len(line)]
	}
	text = redact.New().String(text) // before truncation, which could leave part of a secret
	return "From its log:\n" + ansi.Strip(evidence.Extract(logTimestampPattern.ReplaceAllString(text, ""), logTailBytes)) + "\n"
}

// logTimestampPattern matches the time with which GitHub Actions starts each line of a log.
var logTimestampPattern = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z `)

const maxLogBytes = 8 << 20

func (r *repo) downloadJobLog(ctx context.Context, jobID int64) (string, error) {
	logURL, _, err := r.github.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, jobID, 1)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, logURL.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(req) // the URL is signed, and its server must not receive the token
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	output := headtail.New(maxLogBytes) // mostly the tail, which has the error
	_, err = io.Copy(output, response.Body)
	return string(output.Bytes()), err
}
