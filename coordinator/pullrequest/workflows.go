package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-github/v93/github"
)

// checkSource is an API that reports checks, and the consequence for a token that may not call it.
type checkSource string

const (
	checksSource   checkSource = "The token cannot read the Checks API, as no fine-grained token can, so only GitHub Actions and commit statuses are followed."
	actionsSource  checkSource = "The token cannot read workflow runs, so their failures are not followed. Give it the permission Actions: read."
	statusesSource checkSource = "The token cannot read commit statuses, so their failures are not followed. Give it the permission Commit statuses: read."
)

// readIfPermitted calls read, unless the token is known to lack access to source. It reports a denial once.
func readIfPermitted[T any](r *repo, source checkSource, read func() ([]T, error)) ([]T, error) {
	if r.deniedSources[source] {
		return nil, nil
	}
	items, err := read()
	if denial, ok := errors.AsType[*github.ErrorResponse](err); ok && denial.Response.StatusCode == http.StatusForbidden {
		r.deniedSources[source] = true
		r.Logf("%s", source)
		return nil, nil
	}
	return items, err
}

// listCheckRuns returns the check runs of the commit head or, if the token may not read them, its Actions jobs.
func (r *repo) listCheckRuns(ctx context.Context, head string) ([]*github.CheckRun, error) {
	runs, err := readIfPermitted(r, checksSource, func() ([]*github.CheckRun, error) {
		return listAllPages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
			list, response, err := r.github.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, head, &github.ListCheckRunsOptions{Filter: new("latest"), ListOptions: page})
			return list.GetCheckRuns(), response, err
		})
	})
	if !r.deniedSources[checksSource] {
		return runs, err
	}
	return readIfPermitted(r, actionsSource, func() ([]*github.CheckRun, error) { return r.listActionsJobs(ctx, head) })
}

// listActionsJobs returns the jobs of each workflow's newest run on the commit head, as the check runs that they are.
func (r *repo) listActionsJobs(ctx context.Context, head string) (checkRuns []*github.CheckRun, err error) {
	workflowRuns, err := listAllPages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		list, response, err := r.github.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name, &github.ListWorkflowRunsOptions{HeadSHA: head, ListOptions: page})
		return list.GetWorkflowRuns(), response, err
	})
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, run := range workflowRuns { // newest first
		trigger := fmt.Sprint(run.GetWorkflowID(), run.GetEvent())
		isSuperseded := seen[trigger]
		seen[trigger] = true
		if isSuperseded || run.GetConclusion() == "success" {
			continue
		}
		jobs, err := listAllPages(func(page github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
			list, response, err := r.github.Actions.ListWorkflowJobs(ctx, r.owner, r.name, run.GetID(), &github.ListWorkflowJobsOptions{Filter: "latest", ListOptions: page})
			return list.GetJobs(), response, err
		})
		if err != nil {
			return nil, err
		}
		if run.GetStatus() != "completed" { // it may have jobs that do not exist yet
			checkRuns = append(checkRuns, &github.CheckRun{Status: run.Status})
		}
		for _, j := range jobs {
			checkRuns = append(checkRuns, &github.CheckRun{ID: j.ID, Name: j.Name, Status: j.Status, Conclusion: j.Conclusion, App: &github.App{Slug: new(actionsAppSlug)}})
		}
	}
	return checkRuns, nil
}
