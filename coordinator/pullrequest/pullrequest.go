// Package pullrequest publishes a mission as GitHub pull requests, one for each repository, and converts their
// failed checks and review comments into follow-up tasks.
//
// It stores no state. A pull request is found by its branch, and feedback counts as handled if the mission has
// the task whose id derives from it. So a restart, on any machine, repeats no work.
package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// Options configure a Publisher.
type Options struct {
	Remote string
	// Base is the branch to merge into. If it is empty, chooseBase selects one.
	Base string
	// Unpushed allows a push to publish the user's own commits on which the mission is based.
	Unpushed bool
	// Bots lists the bot accounts whose comments are trusted.
	Bots []string
	// Rounds bounds how many times feedback may add tasks to the mission, across all processes.
	Rounds   int
	Interval time.Duration
	// Logf reports progress.
	Logf func(format string, args ...any)
}

// Publisher publishes one mission to GitHub. It is not safe for concurrent use.
type Publisher struct {
	Options
	repos []*repo
}

// repo is one of the mission's repositories: its checkout, its remote and its API client.
type repo struct {
	*Options
	endpoint
	// index is its index in Mission.Repos, and label is its name there.
	index         int
	label         string
	checkout      *checkout.Checkout
	remote        *checkout.Remote
	github        *github.Client
	transport     *transport
	defaultBranch string
	// pull is nil until the pull request is found or created.
	pull *github.PullRequest
	// ignoredAuthors has the logins that have been reported as untrusted.
	ignoredAuthors map[string]bool
	// pendingPollCounts counts, by commit, the polls at which some checks had failed and others were still running.
	pendingPollCounts map[string]int
	// deniedSources has the APIs that the token may not call.
	deniedSources map[checkSource]bool
}

// Open looks up the selected repositories on GitHub, which also validates the token. The others need not be on GitHub.
func Open(ctx context.Context, config *mission.Config, checkouts client.Checkouts, isSelected func(repo string) bool, o Options) (*Publisher, error) {
	publisher := &Publisher{Options: o}
	for i, target := range config.Targets() {
		if !isSelected(target.Name) {
			continue
		}
		r := &repo{
			Options: &publisher.Options, index: i, label: target.Name, checkout: checkouts[i],
			ignoredAuthors: map[string]bool{}, pendingPollCounts: map[string]int{}, deniedSources: map[checkSource]bool{},
		}
		if err := r.connect(ctx, target.Branch); err != nil {
			return nil, r.wrapError(err)
		}
		publisher.repos = append(publisher.repos, r)
	}
	return publisher, nil
}

func (r *repo) connect(ctx context.Context, branch string) (err error) {
	if r.checkout == nil {
		return job.Refusef("the repository has no checkout here: run this command in it")
	}
	r.remote, err = r.checkout.FindRemote(ctx, r.Remote)
	if err != nil {
		return job.Refusef("%v", err)
	}
	r.endpoint, err = resolveEndpoint(r.remote.URLs, os.Getenv)
	if err != nil {
		return job.Refusef("%v", err)
	}
	token, err := r.findToken(ctx)
	if err != nil {
		return job.Refusef("%v", err)
	}
	r.transport = newTransport(r.Logf)
	address := r.api.String()
	r.github, err = github.NewClient(github.WithURLs(&address, &address), github.WithAuthToken(token), github.WithUserAgent("muster"),
		github.WithTransport(r.transport), github.WithDisableRateLimitCheck())
	if err != nil {
		return err
	}
	repository, _, err := r.github.Repositories.Get(ctx, r.owner, r.name)
	switch status := getHTTPStatus(err); {
	case status == http.StatusUnauthorized:
		return job.Refusef("%s does not accept the token: set %s to a new one, or run gh auth login", r.host, r.tokenVariables[0])
	case status == http.StatusNotFound:
		return job.Refusef("%s has no repository %s that the token may see: check the remote, and give the token access to it", r.host, r.endpoint)
	case err != nil:
		return err
	case repository.GetArchived():
		return job.Refusef("%s is archived, so it takes no pull requests: name another remote with --remote, or use muster merge", r.endpoint)
	case repository.GetDefaultBranch() == branch || r.Base == branch:
		return job.Refusef("the mission's branch is %s itself, so a push would go round the review: run it with another --branch", branch)
	}
	// The remote may use a name from before the repository was moved.
	if repository.GetOwner().GetLogin() != "" && repository.GetName() != "" {
		r.owner = repository.GetOwner().GetLogin()
		r.name = repository.GetName()
	}
	r.defaultBranch = repository.GetDefaultBranch()
	return nil
}

// CheckBranches verifies, before a mission starts, that each of its branches can be pushed and has a base branch.
func (publisher *Publisher) CheckBranches(ctx context.Context, config *mission.Config) error {
	for _, r := range publisher.repos {
		target := config.Targets()[r.index]
		branches, err := r.listRemoteBranches(ctx)
		if err == nil {
			_, err = r.chooseBase(ctx, config.ID, target, branches)
		}
		if err == nil {
			err = r.retryGit(ctx, func() error { return r.remote.CheckPushAccess(ctx, target.Base, target.Branch) })
		}
		if err != nil {
			return r.wrapError(err)
		}
	}
	return nil
}

func (r *repo) wrapError(err error) error {
	if r.label == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", r.label, err)
}

// getHTTPStatus returns the HTTP status of a GitHub error response, or 0 for any other error.
func getHTTPStatus(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

const pageSize = 100

// listAllPages reads every page of a list.
func listAllPages[T any](fetchPage func(github.ListOptions) ([]T, *github.Response, error)) (items []T, _ error) {
	for options := (github.ListOptions{PerPage: pageSize, Page: 1}); ; {
		pageItems, response, err := fetchPage(options)
		if err != nil {
			return nil, err
		}
		items = append(items, pageItems...)
		switch {
		case response.NextPage > options.Page:
			options.Page = response.NextPage
		case len(pageItems) == pageSize: // a cached full page stays "not modified" after a further page is added
			options.Page++
		default:
			return items, nil
		}
	}
}
