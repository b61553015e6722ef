package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/pullrequest"
	"github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
)

// pullRequestResult is the JSON output of muster pr.
type pullRequestResult struct {
	MissionID    string                    `json:"id"`
	PullRequests []pullrequest.PullRequest `json:"pull_requests"`
	// IncompleteReason is set if the branches contain only part of the mission.
	IncompleteReason string `json:"partial,omitempty"`
}

// addPullRequestFlags adds the flags that pr and run --pr share. baseFlagName is the name of the flag for the base branch.
func (a *app) addPullRequestFlags(cmd *cobra.Command, baseFlagName string) *pullrequest.Options {
	options := &pullrequest.Options{Logf: a.printNoticef}
	flags := cmd.Flags()
	flags.StringVar(&options.Remote, "remote", "origin", "the `remote` that gets the pull request")
	flags.StringVar(&options.Base, baseFlagName, "", "the `branch` that a new pull request merges into (default: the one that the mission started from)")
	flags.BoolVar(&options.Unpushed, "include-unpushed", false, "let the pull request publish your own unpushed commits under the mission's")
	return options
}

func (a *app) newPRCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pr", Short: "Push a mission's branch, and open or update its GitHub pull request",
		Example: "  muster pr\n  muster pr k3x9 --base release-2\n  muster pr --follow --bot coderabbitai",
	}
	options := a.addPullRequestFlags(cmd, "base")
	worker := addWorkerFlags(cmd)
	flags := cmd.Flags()
	follow := flags.Bool("follow", false, "turn failed checks and review comments into tasks, until the pull request is merged or closed")
	flags.StringSliceVar(&options.Bots, "bot", nil, "with --follow, the `name` of a review bot whose comments count")
	flags.IntVar(&options.Rounds, "rounds", 5, "with --follow, how often feedback may add tasks over the mission's life")
	flags.DurationVar(&options.Interval, "interval", 30*time.Second, "with --follow, the time between polls")
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if options.Rounds < 1 || options.Interval <= 0 {
			return job.Refusef("--rounds must be at least 1, and --interval more than zero")
		}
		m, checkouts, err := target.FetchResult(ctx, target.missionID)
		if err != nil {
			return err
		}
		if !client.HasResult(m) && (!*follow || m.State.IsTerminal()) {
			return job.Refusef("nothing has landed in mission %s, so there is nothing to review; muster status shows the reason", m.ID)
		}
		needsPullRequest := func(repo string) bool {
			return m.RepoByName(repo).HasResult() || *follow && submission.NewDraftFromMission(m).TargetsRepo(repo)
		}
		publisher, err := pullrequest.Open(ctx, &m.Config, checkouts, needsPullRequest, *options)
		if err != nil {
			return err
		}
		if *follow {
			m, err = a.followPullRequests(ctx, target.Session, worker, publisher, m, checkouts)
		} else {
			err = publisher.Publish(ctx, m)
		}
		result := pullRequestResult{MissionID: m.ID, PullRequests: publisher.ListPullRequests(), IncompleteReason: pullrequest.GetIncompleteReason(m)}
		if err != nil && len(result.PullRequests) == 0 {
			return err
		}
		return cmp.Or(printResult(a, result, result.writeText), err)
	})
}

// followPullRequests calls pullrequest.Follow, and converts the reason why it stopped to output and an exit code.
func (a *app) followPullRequests(ctx context.Context, s *session.Session, worker *workerFlags, publisher *pullrequest.Publisher,
	m *mission.Mission, checkouts client.Checkouts,
) (*mission.Mission, error) {
	options, err := a.getRunOptions(worker)
	if err != nil {
		return m, err
	}
	m, err = pullrequest.Follow(ctx, publisher, s.NewRunner(options), m, checkouts)
	switch {
	case errors.Is(err, pullrequest.ErrRoundLimit):
		return m, exitCodeError(exitWaiting)
	case errors.Is(err, pullrequest.ErrMissionBlocked):
		_ = printText(a.stderr, func(w *textWriter) { // write errors on stderr are ignored, as for notices
			writeOutcome(w, status.Describe(m), report.Build(m), s.RequiresResume())
			w.writeLinef("Following stops here. Continue with muster pr %s --follow.", m.ID)
		})
		return m, getExitError(ctx, m, nil)
	}
	return m, err
}

func (r pullRequestResult) writeText(w *textWriter) {
	for _, pull := range r.PullRequests {
		state := pull.State
		if state == "open" && pull.Draft {
			state = "open as a draft"
		}
		w.writeLinef("The pull request from %s%s into %s is %s: %s", pull.Branch, formatRepoSuffix(pull.Repo), pull.Base, state, pull.URL)
	}
	writeIncompleteReason(w, r.MissionID, r.IncompleteReason)
}
