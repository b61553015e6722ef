package cli

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

const maxKeyBytes = 256

var missionFileNamePattern = regexp.MustCompile(`(?i)^\S+\.(ya?ml|json)$`)

// addMissionFlags adds the argument and the flags that specify a mission. The result is filled in before cmd runs.
func addMissionFlags(cmd *cobra.Command) *submission.Input {
	input := &submission.Input{}
	cmd.Use += ` ["GOAL"]`
	cmd.Args = func(_ *cobra.Command, args []string) error {
		input.Flags.Goal = getFirstArgument(args)
		switch {
		case len(args) > 1:
			return errors.New("put the goal in quotes, so that it is one argument")
		case len(args) == 0 && input.Path == "" && input.Flags.Until == "":
			return errors.New("give a goal in quotes, or a mission file with -f")
		case isFileName(input.Flags.Goal): // planning a file name as a goal would waste the budget
			return errors.New("that is a file, not a goal: name a mission file with -f")
		}
		return nil
	}
	flags := cmd.Flags()
	flags.StringVarP(&input.Path, "file", "f", "", "the mission `file`, or - for standard input")
	flags.StringVar(&input.Flags.Gate, "gate", "", "the `command` that the branch must pass, or none")
	flags.StringVar(&input.Flags.Until, "until", "", "plan again, up to 3 rounds, until this `command` passes")
	flags.StringVar(&input.Flags.Agent, "agent", "", "builtin, claude, codex or acp:COMMAND")
	flags.StringVar(&input.Flags.Model, "model", "", "anthropic/MODEL, openai/MODEL or auto")
	flags.StringVar(&input.Flags.Budget, "budget", "", "the spending limit: tokens (2M), dollars (20usd), or both with a comma")
	flags.StringVar(&input.Flags.Branch, "branch", "", "the result branch (default muster/ID)")
	flags.StringVar(&input.Flags.Base, "base", "", "the commit to start from (default HEAD)")
	flags.IntVar(&input.Options.Limit, "limit", 0, "try only the first `N` tasks")
	flags.StringVar(&input.Options.Key, "key", "", "attach to this repository's mission with this `key`, if there is one")
	deadline := flags.String("deadline", "", "end the mission after a `duration` such as 45m, or at a time such as 2030-01-31T18:00:00Z")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		options := &input.Options
		switch {
		case flags.Changed("limit") && options.Limit < 1:
			return job.Refusef("--limit must be at least 1")
		case flags.Changed("key") && (options.Key == "" || len(options.Key) > maxKeyBytes):
			return job.Refusef("--key must have 1 to %d bytes; check that its shell variable is set", maxKeyBytes)
		case flags.Changed("deadline"):
			options.Deadline, err = parseDeadline(*deadline, time.Now())
		}
		return err
	}
	return input
}

// isFileName reports whether text is the path of a regular file, or has the extension of a mission file.
func isFileName(text string) bool {
	info, err := os.Stat(text)
	return err == nil && info.Mode().IsRegular() || missionFileNamePattern.MatchString(text)
}

// parseDeadline parses an RFC 3339 time, or a duration from now. The result must be after now.
func parseDeadline(text string, now time.Time) (time.Time, error) {
	deadline, err := time.Parse(time.RFC3339, text)
	if duration, durationErr := spec.ParseDuration(text); durationErr == nil {
		deadline = now.Add(duration)
		err = nil
	}
	switch {
	case err != nil:
		return deadline, job.Refusef("write --deadline as a duration, such as 45m or 2h, or as a time, such as 2030-01-31T18:00:00Z")
	case !deadline.After(now):
		return deadline, job.Refusef("the deadline %s has passed: give a later time, or a duration such as 45m", text)
	}
	return deadline, nil
}
