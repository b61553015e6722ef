package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/shared/spec"
)

// durationValue is a duration flag that accepts the duration syntax of a mission file.
type durationValue struct{ pflag.Value }

func (v durationValue) Set(text string) error {
	duration, err := spec.ParseDuration(text)
	if err != nil {
		return errors.New("it is not a duration such as 90s, 30m, 48h or 7d")
	}
	return v.Value.Set(duration.String())
}

// useSpecDurations wraps each duration flag of cmd and of its subcommands in a durationValue.
func useSpecDurations(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "duration" {
			flag.Value = durationValue{flag.Value}
		}
	})
	for _, subcommand := range cmd.Commands() {
		useSpecDurations(subcommand)
	}
}
