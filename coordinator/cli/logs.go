package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (a *app) newLogsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "logs", Short: "Show the output of a task's attempts and gate runs", Example: "  muster logs NET-001\n  muster logs planner-1 -m k3x9\n  muster logs goal-review",
	}
	return a.withTaskArgument(cmd, readAccess, func(ctx context.Context, target *missionTarget) error {
		jobLogs, err := target.GetTaskLogs(ctx, target.missionID, target.taskID)
		if err != nil {
			return err
		}
		if len(jobLogs) == 0 {
			a.printNoticef("Task %s has not started yet.", target.taskID)
		}
		return printResult(a, jobLogs, func(w *textWriter) {
			for _, jobLog := range jobLogs {
				writeJobLog(w, jobLog)
			}
		})
	})
}

func writeJobLog(w *textWriter, jobLog status.JobLog) {
	name := fmt.Sprint("attempt ", jobLog.Attempt)
	if jobLog.Attempt == 0 {
		name = string(jobLog.Kind)
	} else if !jobLog.Kind.CountsAsAttempt() {
		name = fmt.Sprintf("%s after %s", jobLog.Kind, name)
	}
	outcome := cmp.Or(describeFailure(jobLog.Failure), "passed")
	if jobLog.Ended.IsZero() {
		outcome = "running"
	} else if jobLog.Kind == job.KindReview && jobLog.Failure == nil {
		outcome = "it gave a verdict"
	}
	w.writeLinef("--- %s, %s on %s: %s", name, jobLog.Started.Local().Format(time.DateTime), jobLog.Worker, toSingleLine(outcome))
	w.writeLinef("%s", strings.TrimSuffix(jobLog.Output, "\n"))
	if jobLog.Summary != "" {
		w.writeLinef("[%s]", strings.TrimSuffix("summary: "+string(jobLog.FinishStatus), ": "))
		w.writeLinef("  %s", strings.ReplaceAll(jobLog.Summary, "\n", "\n  "))
	}
}
