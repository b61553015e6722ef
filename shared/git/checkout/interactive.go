package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/muster/muster/shared/git"
)

// runInteractive runs a git command that may prompt for a passphrase or a password. On a terminal, git can prompt
// there. Otherwise it runs without a controlling terminal, so that a prompt fails, and is stopped after timeout.
func runInteractive(ctx context.Context, r git.Runner, timeout time.Duration, input string, args ...string) (string, error) {
	interactive := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
	if !interactive {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("git %s did not finish within the %s timeout; it may be waiting for a passphrase", args[0], timeout))
		defer cancel()
	}
	cmd, err := r.NewCommand(ctx, args...)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !interactive}
	if interactive {
		cmd.Env = append(cmd.Environ(), "GIT_TERMINAL_PROMPT="+cmp.Or(os.Getenv("GIT_TERMINAL_PROMPT"), "1"))
	} else {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	err = cmd.Run()
	switch {
	case errors.Is(err, exec.ErrWaitDelay): // a credential agent or an ssh control connection still holds the pipes
		err = nil
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = &git.ExitError{Subcommand: args[0], Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}
