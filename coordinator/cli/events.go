package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (a *app) newEventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "events", Short: "Print a mission's audit log; with --json, one object per line", Example: "  muster events --follow",
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "continue until the mission ends or needs user action")
	return a.withMissionArgument(cmd, readAccess, func(ctx context.Context, target *missionTarget) error {
		out := bufio.NewWriter(a.stdout)
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_, err := target.FollowMission(ctx, target.missionID, func(update eventlog.Update) (bool, error) {
			for _, event := range update.Events {
				stored := omitLargeFields(event.ToStored())
				if !a.json {
					writeEvent(out, &stored)
				} else if err := encoder.Encode(stored); err != nil {
					return true, err
				}
			}
			if !update.CaughtUp {
				return false, nil
			}
			return !*follow || update.Mission.IsQuiescent(), out.Flush()
		})
		return err
	})
}

// omitLargeFields clears the blobs of event. muster diff and muster logs print their content.
func omitLargeFields(event mission.StoredEvent) mission.StoredEvent {
	event.Edits = job.Blob{}
	event.Output = job.Blob{}
	if event.Tests != nil {
		event.Tests = &job.TestSummary{FailingCount: event.Tests.FailingCount, Flaky: event.Tests.Flaky}
	}
	return event
}

func writeEvent(out io.Writer, event *mission.StoredEvent) {
	details := []string{event.TaskID}
	addDetailIf := func(condition bool, format string, args ...any) {
		if condition {
			details = append(details, fmt.Sprintf(format, args...))
		}
	}
	addDetailIf(event.JobID != 0, "job %d", event.JobID)
	if event.Job != nil {
		details = append(details, fmt.Sprintf("%s %s on %s", event.Job.Kind, event.Job.Purpose, event.Job.Worker))
	}
	addDetailIf(event.Commit != "", "%.10s", event.Commit)
	addDetailIf(event.Cost.Tokens != 0, "%d tokens", event.Cost.Tokens)
	addDetailIf(event.Cost.Money != 0, "%s", status.FormatDollars(event.Cost.Money.USD()))
	addDetailIf(event.By != "", "by %s", event.By)
	addDetailIf(event.Text != "", "%q", event.Text)
	if event.Message != nil {
		details = append(details, fmt.Sprintf("to %s %q", job.SummarizeNames(event.Tasks), event.Message.Text))
	}
	details = append(details, event.Wait.Reason, describeFailure(event.Failure))
	fmt.Fprintf(out, "%s  %-17s %s\n", event.Time.Local().Format("2006-01-02 15:04:05.000"), event.Type, toSingleLine(strings.Join(details, " ")))
}
