package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	baseBranch   = "main"
	resultBranch = "result"
)

// environment is the user's, without the settings of git, Muster, tracing and providers,
// so that every machine measures the same thing.
var environment = append(
	slices.DeleteFunc(os.Environ(), func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "_")
		return slices.Contains([]string{"MUSTER", "GIT", "OTEL", "ANTHROPIC", "OPENAI"}, prefix)
	}),
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@localhost",
	"GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@localhost",
)

// newCommand returns a command that is terminated, with its children, when ctx ends.
func newCommand(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.Clip(environment)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

func runCommand(cmd *exec.Cmd) (string, error) {
	finish, err := startCommand(cmd)
	if err != nil {
		return "", err
	}
	return finish()
}

// startCommand starts cmd. finish waits for it and returns its stdout. An error includes the end of stderr.
func startCommand(cmd *exec.Cmd) (finish func() (string, error), err error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	return func() (string, error) {
		err := cmd.Wait()
		if err != nil {
			stderrTail := stderr.Bytes()[max(0, stderr.Len()-2000):]
			err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderrTail)
		}
		return strings.TrimSpace(stdout.String()), err
	}, cmd.Start()
}

func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	return runCommand(newCommand(ctx, dir, "git", args...))
}

// runGitCommands runs git commands whose arguments hold no spaces.
func runGitCommands(ctx context.Context, dir string, steps ...string) error {
	for _, step := range steps {
		if _, err := runGit(ctx, dir, strings.Fields(step)...); err != nil {
			return err
		}
	}
	return nil
}

// runTask runs a task in a worktree, and commits its edits there.
func runTask(ctx context.Context, dir string, w workload, t task, attempt int) error {
	cmd := newCommand(ctx, dir, "sh", "-c", w.buildScript(t))
	cmd.Env = append(cmd.Env, fmt.Sprint("MUSTER_ATTEMPT=", attempt))
	if _, err := runCommand(cmd); err != nil {
		return err
	}
	// A baseline's attempts leave no build output, and a replayed commit may add an ignored file.
	return runGitCommands(ctx, dir, "add -A -f", "-c maintenance.auto=false commit -q -m "+t.id)
}
