package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
)

// addAllFlag makes cmd accept either one TASK argument or --all.
func addAllFlag(cmd *cobra.Command, usage string) *bool {
	all := cmd.Flags().Bool("all", false, usage)
	cmd.Use += " [TASK]"
	cmd.Args = func(_ *cobra.Command, args []string) error {
		hasTask := getFirstArgument(args) != ""
		if len(args) > 1 || *all == hasTask {
			return errors.New("name one task, or give --all")
		}
		return nil
	}
	return all
}

// addVersionFlag adds --version, which guards against a concurrent change of the task's pending action.
func addVersionFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("version", "", "refuse unless the task still waits with this `version`, from the needs of status --json or a webhook")
}

// requireTaskAndText makes cmd accept a task id and one or more words. The result returns the words, joined by spaces.
func requireTaskAndText(cmd *cobra.Command) (getText func() string) {
	cmd.Use += " TASK TEXT"
	cmd.Args = cobra.MinimumNArgs(2)
	return func() string { return strings.Join(cmd.Flags().Args()[1:], " ") }
}

// resolveActionVersion returns flagValue, or the current version of the task's pending action if flagValue is empty.
func (t *missionTarget) resolveActionVersion(ctx context.Context, flagValue string) (string, error) {
	if flagValue != "" {
		return flagValue, nil
	}
	m, err := t.loadMission(ctx)
	if err != nil {
		return "", err
	}
	return client.GetActionVersion(m, t.taskID)
}

// printConfirmation prints the result of a control request that succeeded: message, or the mission's status with --json.
// Only the latter loads the mission.
func (a *app) printConfirmation(ctx context.Context, target *missionTarget, message string) error {
	if a.json {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		defer a.printResumeHint(target.Session, m.Summary())
		return printJSON(a.stdout, status.Describe(m))
	}
	summary, err := target.GetSummary(ctx, target.missionID)
	if err != nil {
		return err
	}
	defer a.printResumeHint(target.Session, summary)
	return printText(a.stdout, func(w *textWriter) { w.writeLinef("%s", message) })
}

// printResumeHint tells the user if a mission has work that no process will run.
func (a *app) printResumeHint(s *session.Session, summary mission.Summary) {
	if s.IsUnattended(summary) {
		a.printNoticef("Nothing runs this mission now. Continue with: muster resume %s", summary.ID)
	}
}
