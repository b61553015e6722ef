package review

import (
	"context"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
)

// CommitFetcher returns a store that contains an assignment's base and commits. *mirror.Set implements it.
type CommitFetcher interface {
	Fetch(ctx context.Context, assignment *job.Assignment, commits ...string) (*store.Store, error)
}

// JobRunner runs the reviews for which Muster calls the model itself. Those need no workspace and no sandbox.
type JobRunner struct {
	Mirrors   CommitFetcher
	Providers *model.Providers
	Account   model.Account
}

// RunJob has the model modelName judge the subject of payload, and sets the verdict in the result of j.
func (r JobRunner) RunJob(ctx context.Context, j *jobrunner.Job, payload *job.ReviewPayload, modelName string) error {
	client, err := r.Providers.NewClient(ctx, modelName, r.selectFallback(payload.FallbackModel), r.Account)
	if err != nil {
		return err
	}
	input, err := FetchInput(ctx, r.Mirrors, j, payload)
	if err != nil {
		return err
	}
	input.InputLimit = client.InputLimit()
	j.StartTimeout()
	j.Result.Verdict, err = Run(ctx, input, newBuiltinReviewer(client, j.Output, j.Redact))
	return err
}

// selectFallback returns name, or "" if this process cannot call that model. The mission's agents may not need its provider.
func (r JobRunner) selectFallback(name string) string {
	if name == "" {
		return ""
	}
	if _, err := r.Providers.ResolveModel(name); err != nil {
		return ""
	}
	return name
}

// FetchInput fetches the commits that the review j reads, in every repository.
func FetchInput(ctx context.Context, mirrors CommitFetcher, j *jobrunner.Job, payload *job.ReviewPayload) (Input, error) {
	gitStore, err := mirrors.Fetch(ctx, j.Assignment, j.StartCommit, payload.DiffBase)
	if err != nil {
		return Input{}, err
	}
	input := Input{ReviewPayload: payload, Store: gitStore, Base: j.Base, Commit: j.StartCommit, Redact: j.Redact}
	for _, other := range j.RepoDependencies {
		otherStore, err := mirrors.Fetch(ctx, &job.Assignment{MissionID: j.MissionID, Repo: other.Repo, Base: other.Base}, other.Commit)
		if err != nil {
			return Input{}, err
		}
		input.OtherRepos = append(input.OtherRepos, Repo{Name: other.Name, Store: otherStore, Base: other.Base, Commit: other.Commit})
	}
	return input, nil
}
