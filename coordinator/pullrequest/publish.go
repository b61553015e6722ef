package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/muster/muster/coordinator/mission"
)

// PullRequest is the last known state of a pull request.
type PullRequest struct {
	Repo   string `json:"repo,omitempty"`
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, merged or closed.
	State  string `json:"state"`
	Draft  bool   `json:"draft"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
}

// ListPullRequests returns the pull requests that have been found or created.
func (publisher *Publisher) ListPullRequests() []PullRequest {
	pulls := []PullRequest{}
	for _, r := range publisher.repos {
		if p := r.pull; p != nil {
			pulls = append(pulls, PullRequest{r.label, p.GetNumber(), p.GetHTMLURL(), getPullRequestState(p), p.GetDraft(), p.GetHead().GetRef(), p.GetBase().GetRef()})
		}
	}
	return pulls
}

func getPullRequestState(p *github.PullRequest) string {
	if p.GetMerged() || p.MergedAt != nil {
		return "merged"
	}
	return p.GetState()
}

func (r *repo) isOpen() bool { return r.pull.GetState() == "open" }

// Publish pushes each branch on which a task has landed, and creates or updates its pull request.
func (publisher *Publisher) Publish(ctx context.Context, m *mission.Mission) (err error) {
	for _, r := range publisher.repos {
		if missionRepo := m.Repos[r.index]; missionRepo.HasResult() {
			err = errors.Join(err, r.wrapError(r.publishBranch(ctx, newDescription(m, missionRepo))))
		}
	}
	return err
}

func (r *repo) publishBranch(ctx context.Context, desc *description) error {
	missionRepo := desc.repo
	if err := r.findPullRequest(ctx, desc); err != nil {
		return err
	}
	if r.pull != nil && !r.isOpen() {
		return r.checkClosedPullRequest(ctx, missionRepo)
	}
	branches, err := r.listRemoteBranches(ctx)
	if err != nil {
		return err
	}
	base, err := r.chooseBase(ctx, desc.mission.ID, &missionRepo.Target, branches)
	if err != nil {
		return err
	}
	ahead, err := r.pushBranch(ctx, branches, missionRepo.Branch, missionRepo.BranchHead())
	if err != nil {
		return err
	}
	if ahead {
		r.Logf("Someone else has pushed to %s, on top of the mission's commits. Theirs stay as they are.", missionRepo.Branch)
	}
	if r.pull == nil {
		if err := r.createPullRequest(ctx, desc, base); err != nil {
			return err
		}
	}
	return r.updatePullRequest(ctx, desc)
}

// findPullRequest sets r.pull to the branch's open pull request, or else to a closed or merged one of this mission.
func (r *repo) findPullRequest(ctx context.Context, desc *description) error {
	pulls, err := listAllPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return r.github.PullRequests.List(ctx, r.owner, r.name, &github.PullRequestListOptions{State: "all", Head: r.owner + ":" + desc.repo.Branch, ListOptions: page})
	})
	if err != nil {
		return err
	}
	pulls = slices.DeleteFunc(pulls, func(p *github.PullRequest) bool { return p.GetHead().GetRef() != desc.repo.Branch })
	for _, match := range []func(*github.PullRequest) bool{
		func(p *github.PullRequest) bool { return p.GetState() == "open" && desc.isIn(p.GetBody()) },
		func(p *github.PullRequest) bool { return p.GetState() == "open" },
		func(p *github.PullRequest) bool {
			return desc.isIn(p.GetBody()) || p.GetHead().GetSHA() == desc.repo.BranchHead()
		},
	} {
		if i := slices.IndexFunc(pulls, match); i >= 0 {
			r.pull = pulls[i]
			break
		}
	}
	return nil
}

// checkClosedPullRequest fails if commits have landed that the closed or merged pull request lacks.
func (r *repo) checkClosedPullRequest(ctx context.Context, missionRepo *mission.Repo) error {
	last := r.pull.GetHead().GetSHA()
	known, err := r.checkout.ResolveCommit(ctx, last)
	if err != nil || known == "" || last == missionRepo.BranchHead() {
		return err
	}
	if behind, err := r.checkout.IsAncestor(ctx, last, missionRepo.BranchHead()); err != nil || !behind {
		return err
	}
	return fmt.Errorf("%s was %s before the last commits of %s, and a mission gets only one pull request: reopen it, or take them with muster merge",
		r.pull.GetHTMLURL(), getPullRequestState(r.pull), missionRepo.Branch)
}

func (r *repo) createPullRequest(ctx context.Context, desc *description, base string) error {
	request := github.CreatePullRequest{Title: new(desc.formatTitle()), Head: desc.repo.Branch, Base: base, Body: new(desc.insertInto("")), Draft: new(desc.incompleteReason != "")}
	pull, _, err := r.github.PullRequests.Create(ctx, r.owner, r.name, request)
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok && *request.Draft && strings.Contains(refusal.Message+fmt.Sprint(refusal.Errors), "Draft pull requests are not supported") {
		r.Logf("%s has no draft pull requests, so the title says that the work is partial.", r.endpoint)
		request.Title = new(partialPrefix + desc.formatTitle())
		request.Draft = nil
		pull, _, err = r.github.PullRequests.Create(ctx, r.owner, r.name, request)
	}
	// GitHub allows one pull request for a branch and a base. The response to an earlier attempt may have been lost.
	if getHTTPStatus(err) == http.StatusUnprocessableEntity && r.findPullRequest(ctx, desc) == nil && r.pull != nil {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the branch is pushed, but the pull request was not opened; muster pr tries again: %w", err)
	}
	r.pull = pull
	return nil
}

const partialPrefix = "[Partial] "

// updatePullRequest rewrites the mission's section of the body. It changes the draft flag only when the mission has
// become complete or incomplete, so a flag that a user has set is kept.
func (r *repo) updatePullRequest(ctx context.Context, desc *description) error {
	old := r.pull.GetBody()
	desc.preexisting = !desc.isIn(old) || desc.hasMarker(old, preexistingMarker)
	edit := &github.PullRequest{Body: new(desc.insertInto(old))}
	if *edit.Body == old {
		return nil
	}
	if partial := desc.incompleteReason != ""; partial != desc.hasMarker(old, partialMarker) {
		if title, marked := strings.CutPrefix(r.pull.GetTitle(), partialPrefix); marked && !partial {
			edit.Title = &title
		} else if partial != r.pull.GetDraft() {
			if err := r.setDraft(ctx, partial); err != nil {
				r.Logf("The draft flag of %s could not be changed: %v", r.pull.GetHTMLURL(), err)
			}
		}
	}
	pull, _, err := r.github.PullRequests.Edit(ctx, r.owner, r.name, r.pull.GetNumber(), edit)
	if err == nil {
		r.pull = pull
	}
	return err
}

// setDraft uses GraphQL, since the REST API cannot change the flag.
func (r *repo) setDraft(ctx context.Context, draft bool) error {
	mutation := "markPullRequestReadyForReview"
	if draft {
		mutation = "convertPullRequestToDraft"
	}
	req, err := r.github.NewRequest(ctx, http.MethodPost, r.getGraphQLURL(), struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{"mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { clientMutationId } }", map[string]string{"id": r.pull.GetNodeID()}})
	if err != nil {
		return err
	}
	var response struct{ Errors []struct{ Message string } }
	_, err = r.github.Do(req, &response)
	if err == nil && len(response.Errors) > 0 {
		return errors.New(response.Errors[0].Message)
	}
	return err
}
