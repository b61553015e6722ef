package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/pullrequest"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/submission"
)

func (a *app) newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Run a mission, show its progress and wait for the result",
		Example: `  muster run "Add request timeouts to every HTTP client" --budget 5usd
  muster run -f mission.yaml --slots 8
  muster run "Split the parser into packages" --plan-only > mission.yaml`,
	}
	input := addMissionFlags(cmd)
	worker := addWorkerFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&input.Options.PlanOnly, "plan-only", false, "print the plan as a mission file, and run nothing")
	cancelOnExit := flags.Bool("cancel-on-exit", false, "cancel the mission if this command is interrupted or terminated")
	openPull := flags.Bool("pr", false, "then push the branch and open a pull request, as a draft if only part landed")
	cmd.MarkFlagsMutuallyExclusive("pr", "plan-only")
	pullOptions := a.addPullRequestFlags(cmd, "pr-base")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		options, err := a.getRunOptions(worker)
		if err != nil {
			return err
		}
		options.CancelOnExit = *cancelOnExit
		draft, err := submission.LoadDraft(ctx, *input)
		if err != nil {
			return err
		}
		return a.withSession(ctx, func(s *session.Session) error {
			run, err := s.NewRunner(options).StartOrAttach(ctx, draft, func(effective *submission.Draft) error {
				if !*openPull {
					return nil
				}
				return checkPullRequestTarget(ctx, effective, *pullOptions)
			})
			if err != nil {
				return err
			}
			m, runErr := run.Wait(ctx)
			if draft.Config.PlanOnly {
				return a.printPlan(ctx, s, draft, m, runErr)
			}
			exitErr := a.printOutcome(ctx, s, m, runErr)
			if *openPull && ctx.Err() == nil && client.AreCommitsFetched(ctx, runErr) {
				if err := a.publishRunResult(ctx, s, m, *pullOptions); err != nil {
					return &partialFailureError{cause: err, nextCommand: "muster pr " + m.ID}
				}
			}
			return exitErr
		})
	}
	return cmd
}

// checkPullRequestTarget verifies that a pull request could be opened for draft, before anything is spent on it.
func checkPullRequestTarget(ctx context.Context, draft *submission.Draft, options pullrequest.Options) error {
	publisher, err := pullrequest.Open(ctx, &draft.Config, draft.Checkouts, draft.TargetsRepo, options)
	if err == nil {
		err = publisher.CheckBranches(ctx, &draft.Config)
	}
	return submission.NewInputError(err)
}

// publishRunResult opens or updates the pull requests for m at the end of run --pr.
func (a *app) publishRunResult(ctx context.Context, s *session.Session, m *mission.Mission, options pullrequest.Options) error {
	if !client.HasResult(m) {
		a.printNotice("Nothing landed, so there is no pull request.")
		return nil
	}
	checkouts := s.FindCheckouts(ctx, m)
	if err := s.FetchAllRepos(ctx, m, checkouts); err != nil {
		return err
	}
	publisher, err := pullrequest.Open(ctx, &m.Config, checkouts, func(repo string) bool { return m.RepoByName(repo).HasResult() }, options)
	if err != nil {
		return err
	}
	publishErr := publisher.Publish(ctx, m)
	out := a.stdout
	if a.json { // stdout must contain only the mission's status
		out = a.stderr
	}
	result := pullRequestResult{PullRequests: publisher.ListPullRequests()}
	return cmp.Or(publishErr, printText(out, result.writeText))
}
