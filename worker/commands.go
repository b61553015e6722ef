package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/truncate"
	"github.com/muster/muster/worker/process"
	"github.com/muster/muster/worker/sandbox"
)

// Run runs a shell command in the sandbox, at the root of the workspace. If it fails, the sandbox's denials follow its
// output.
func (env *jobEnvironment) Run(ctx context.Context, command string, output io.Writer) (exitCode int, err error) {
	result, err := env.runShell(ctx, command, output)
	return result.exitCode, err
}

// Exec runs a program in the sandbox. c.Env is appended to the job's variables.
func (env *jobEnvironment) Exec(ctx context.Context, c process.Command) (exitCode int, err error) {
	endProgram, err := env.capacity.StartProgram(ctx)
	if err != nil {
		return -1, err
	}
	defer endProgram()
	env.workspace.InvalidateStatus()
	c.Dir = env.sandbox.Paths.Workspace
	c.Env = slices.Concat(env.variables, c.Env)
	exitCode, err = env.sandbox.Run(ctx, c)
	if _, exceeded := errors.AsType[*sandbox.LimitError](err); exceeded {
		err = &job.Failure{Cause: job.CauseTaskFailed, Reason: err.Error(), Detail: env.job.ExtractEvidence()}
		env.limitExceeded.Store(true)
		env.abort(err)
	}
	return exitCode, err
}

// commandResult is the result of a shell command.
type commandResult struct {
	name string
	// evidence is the part of the output that explains a failure.
	evidence string
	exitCode int
	// denials explain what the sandbox refused, if the command failed.
	denials []string
}

func (r commandResult) newFailure(format string, args ...any) *job.Failure {
	reason := r.name + " " + fmt.Sprintf(format, args...)
	if len(r.denials) > 0 {
		reason += " (" + r.denials[0] + ")"
	}
	return &job.Failure{Cause: job.CauseTaskFailed, Reason: reason, Detail: r.evidence}
}

func (env *jobEnvironment) runShell(ctx context.Context, command string, output io.Writer) (result commandResult, err error) {
	env.recordEcosystems(command)
	tail := headtail.New(2 * jobrunner.MaxDetailBytes)
	collector := evidence.NewCollector(jobrunner.MaxDetailBytes)
	combinedOutput := io.MultiWriter(output, tail, collector)
	result.exitCode, err = env.Exec(ctx, process.Command{Args: []string{"sh", "-c", command}, Stdout: combinedOutput, Stderr: combinedOutput})
	if result.exitCode != 0 {
		result.denials = slices.Concat(env.network.Denials(), env.sandbox.ExplainDenials(string(tail.Bytes())))
	}
	if result.exitCode != 0 && env.failedOnOverlay(string(tail.Bytes())) {
		result.denials = append(result.denials, "the directories that setup installed are mount points: remove their contents, and copy a package to rename it")
	}
	for _, denial := range result.denials {
		fmt.Fprintf(combinedOutput, "muster: %s\n", denial)
	}
	result.evidence = collector.String()
	return result, err
}

// runLogged runs a command with its output in the job's log. description names it in a failure.
func (env *jobEnvironment) runLogged(ctx context.Context, description, command string) (commandResult, error) {
	fmt.Fprintf(env.job.Output, "$ %s\n", command)
	result, err := env.runShell(ctx, command, env.job.Output)
	result.name = fmt.Sprintf("%s `%s`", description, truncate.KeepFirstLine(command))
	return result, err
}

// runCommands runs commands until one fails. description names them in that failure.
func (env *jobEnvironment) runCommands(ctx context.Context, description string, commands []string) error {
	for _, command := range commands {
		if command == "" {
			continue
		}
		result, err := env.runLogged(ctx, description, command)
		if err != nil {
			return err
		}
		if result.exitCode != 0 {
			return result.newFailure("exited with code %d", result.exitCode)
		}
	}
	return nil
}
