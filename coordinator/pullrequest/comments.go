package pullrequest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/truncate"
)

// comment is a review comment on a line, the body of a review, or an issue comment.
type comment struct {
	kind      string
	id        int64
	author    *github.User
	createdAt time.Time
	text      string
	// lineComment is set for a comment on a line, and parent if that is a reply.
	lineComment, parent *github.PullRequestComment
}

// buildCommentTasks returns a task for each new comment by a trusted author.
func (r *repo) buildCommentTasks(ctx context.Context, m *mission.Mission) (tasks []spec.Task, _ error) {
	comments, err := r.listComments(ctx)
	if err != nil {
		return nil, err
	}
	// Comments that are older than the mission were addressed to the pull request's previous author.
	preexisting := (&description{mission: m}).hasMarker(r.pull.GetBody(), preexistingMarker)
	trustedByLogin := map[string]bool{}
	for _, c := range comments {
		id := r.formatTaskID(c.kind, c.id)
		if m.Task(id) != nil || strings.TrimSpace(c.text) == "" || preexisting && c.createdAt.Before(m.CreatedAt.Truncate(time.Second)) {
			continue
		}
		if trusted, err := r.isTrustedAuthor(ctx, c.author, trustedByLogin); err != nil {
			return nil, err
		} else if !trusted {
			continue
		}
		if c.parent != nil {
			if trusted, err := r.isTrustedAuthor(ctx, c.parent.User, trustedByLogin); err != nil {
				return nil, err
			} else if !trusted {
				c.parent = nil
			}
		}
		tasks = append(tasks, r.newCommentTask(id, c))
	}
	return tasks, nil
}

func (r *repo) listComments(ctx context.Context) (comments []comment, _ error) {
	number := r.pull.GetNumber()
	lineComments, err := listAllPages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return r.github.PullRequests.ListComments(ctx, r.owner, r.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	reviews, err := listAllPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return r.github.PullRequests.ListReviews(ctx, r.owner, r.name, number, &page)
	})
	if err != nil {
		return nil, err
	}
	issueComments, err := listAllPages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.github.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	excludedReviews := map[int64]bool{}
	for _, review := range reviews {
		state := review.GetState()
		excludedReviews[review.GetID()] = state == "PENDING" || state == "DISMISSED"
		if state == "CHANGES_REQUESTED" || state == "COMMENTED" {
			comments = append(comments, comment{kind: "review", id: review.GetID(), author: review.User, createdAt: review.GetSubmittedAt().Time, text: review.GetBody()})
		}
	}
	commentsByID := map[int64]*github.PullRequestComment{}
	for _, c := range lineComments {
		commentsByID[c.GetID()] = c
		if !excludedReviews[c.GetPullRequestReviewID()] {
			comments = append(comments, comment{"comment", c.GetID(), c.User, c.GetCreatedAt().Time, c.GetBody(), c, commentsByID[c.GetInReplyTo()]})
		}
	}
	for _, c := range issueComments {
		comments = append(comments, comment{kind: "note", id: c.GetID(), author: c.User, createdAt: c.GetCreatedAt().Time, text: c.GetBody()})
	}
	return comments, err
}

// isTrustedAuthor reports whether author is one of Options.Bots, or has write access to the repository. A comment's
// author_association is not sufficient: a member or a collaborator may have only read access. An untrusted author is
// looked up once, and a trusted one at each poll that finds a new comment of theirs.
func (r *repo) isTrustedAuthor(ctx context.Context, author *github.User, trustedByLogin map[string]bool) (bool, error) {
	login := author.GetLogin()
	if trustedByLogin[login] || r.ignoredAuthors[login] || login == "" {
		return trustedByLogin[login], nil
	}
	reason := "has no write access"
	if author.GetType() == "Bot" {
		reason = "is a bot that --bot does not name"
		trustedByLogin[login] = slices.ContainsFunc(r.Bots, func(name string) bool {
			return strings.EqualFold(strings.TrimSuffix(name, "[bot]"), strings.TrimSuffix(login, "[bot]"))
		})
	} else {
		level, _, err := r.github.Repositories.GetPermissionLevel(ctx, r.owner, r.name, login)
		if err != nil && getHTTPStatus(err) != http.StatusNotFound {
			return false, fmt.Errorf("find out whether %s may write to %s: %w", login, r.endpoint, err)
		}
		trustedByLogin[login] = slices.Contains([]string{"admin", "maintain", "write"}, level.GetPermission())
	}
	r.ignoredAuthors[login] = !trustedByLogin[login]
	if r.ignoredAuthors[login] {
		r.Logf("Ignoring the comments of %s, who %s.", login, reason)
	}
	return trustedByLogin[login], nil
}

func (r *repo) newCommentTask(id string, source comment) spec.Task {
	quoted := truncate.Runes(source.text, maxQuotedLength/2)
	if source.parent != nil {
		quoted += "\n\nThat is a reply to:\n" + truncate.Runes(source.parent.GetBody(), maxQuotedLength/4)
	}
	if c := source.lineComment; c != nil {
		hunk := c.GetDiffHunk()
		quoted += fmt.Sprintf("\n\nIt is about %s, near line %d, at the end of this diff:\n%s",
			c.GetPath(), cmp.Or(c.GetLine(), c.GetOriginalLine()), hunk[max(0, len(hunk)-2000):])
	}
	task := r.newFollowUpTask(id, "Address a review comment by "+source.author.GetLogin(),
		"A reviewer wrote the comment below on this branch's pull request. Make the change that it asks for, and no other. "+
			"If it asks for none, or the change has been made, change nothing.", quoted)
	// A path with glob characters would be interpreted as a pattern.
	if file := source.lineComment.GetPath(); file != "" && pathset.CheckPath(file) == nil && !strings.ContainsAny(file, `*?[]{}\`) {
		task.AffectedFiles = []string{file}
	}
	return task
}
