package cli

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/shared/job"
)

const (
	maxSlots            = 1000
	defaultDrainTimeout = 20 * time.Second
)

// workerFlags are the flags of a command that may start a worker.
type workerFlags struct {
	options session.RoleOptions
	flags   *pflag.FlagSet
	// allowZeroGateSlots is set for a fleet's worker, since other workers can run the gates.
	allowZeroGateSlots bool
}

func addWorkerFlags(cmd *cobra.Command) *workerFlags {
	flags := cmd.Flags()
	worker := &workerFlags{flags: flags}
	options := &worker.options
	flags.IntVar(&options.Slots, "slots", 0, "a fixed number of concurrent jobs (default: many, with their commands limited by CPU and memory)")
	flags.IntVar(&options.GateSlots, "gate-slots", 0, "the maximum number of concurrent gate runs (default: one for each 2 CPUs and 2GiB of memory)")
	flags.StringVar(&options.Sandbox, "sandbox", "auto", "how to confine commands: auto, off or wrap:COMMAND")
	flags.StringArrayVar(&options.SandboxPaths, "sandbox-path", nil, "another `directory` that commands may read and write")
	flags.StringArrayVar(&options.SandboxReadPaths, "sandbox-read", nil, "another `path` that commands may read")
	flags.StringSliceVar(&options.NetworkLimit, "allow-network", nil, "the `hosts` that a mission's network key may list, or none (default: any)")
	flags.Var((*byteSize)(&options.JobMemory), "job-memory", "the memory limit of one job, such as 4GiB (default: half of the machine's)")
	flags.Var((*byteSize)(&options.JobDisk), "job-disk", "the disk limit of one job (default: half of the free space, up to 64GiB)")
	return worker
}

func addDrainFlag(cmd *cobra.Command, options *session.RoleOptions) {
	cmd.Flags().DurationVar(&options.DrainTimeout, "drain", defaultDrainTimeout,
		"how long running jobs may continue after SIGTERM; other workers then resume them, which does not count as an attempt")
}

func validateSlots(slots int) error {
	if slots < 1 || slots > maxSlots {
		return job.Refusef("--slots must be between 1 and %d", maxSlots)
	}
	return nil
}

// getRoleOptions validates the worker flags, and adds the settings of this process.
func (a *app) getRoleOptions(worker *workerFlags) (session.RoleOptions, error) {
	options := worker.options
	if err := validateSlots(options.Slots); err != nil && worker.flags.Changed("slots") {
		return options, err
	}
	if !worker.flags.Changed("gate-slots") {
		options.GateSlots = -1
	} else if options.GateSlots < 0 || options.GateSlots == 0 && !worker.allowZeroGateSlots {
		return options, job.Refusef("--gate-slots must be at least 1, or nothing could land")
	}
	return a.manager.CompleteRoleOptions(options)
}

// getRunOptions is getRoleOptions for a command that displays the progress of a mission.
func (a *app) getRunOptions(worker *workerFlags) (session.RunOptions, error) {
	roleOptions, err := a.getRoleOptions(worker)
	return session.RunOptions{Roles: roleOptions, NewView: a.newProgressView}, err
}
