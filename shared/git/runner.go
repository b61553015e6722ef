package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

var findExecutable = sync.OnceValues(func() (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", errors.New("git is not on PATH: install git 2.38 or later")
	}
	return path, nil
})

// Runner starts git with a fixed directory, environment and global options. It is a value: modify a copy to derive
// another.
type Runner struct {
	Dir string
	Env []string
	// Options precede the subcommand.
	Options []string
	// Strict turns output on stderr into an InvalidChangeError.
	Strict bool
	// Detached runs git without a controlling terminal, so that a prompt, such as ssh's, fails instead of blocking.
	Detached bool
	// InheritedFiles stay open in git, so a flock on one is held until git exits.
	InheritedFiles []*os.File
}

// NewIsolatedRunner returns a runner that reads neither the user's nor the system's git configuration.
func NewIsolatedRunner(dir string, env ...string) Runner {
	return Runner{Dir: dir, Env: append(env,
		"PATH="+os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1")}
}

// NewCommand returns the git command with args, without starting it.
func (r Runner) NewCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := findExecutable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, slices.Concat(r.Options, args)...)
	cmd.Dir = r.Dir
	cmd.Env = r.Env
	cmd.ExtraFiles = r.InheritedFiles
	// In its own process group, git does not receive the terminal's SIGINT. On SIGTERM, it removes its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !r.Detached, Setsid: r.Detached}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, nil
}

// RunStreaming runs git with the given stdin and stdout, either of which may be nil. If ctx is canceled, it returns the
// cause.
func (r Runner) RunStreaming(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd, err := r.NewCommand(ctx, args...)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	err = cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.Strict && err == nil && stderr.Len() > 0 {
		return &InvalidChangeError{Err: errors.New(strings.TrimSpace(stderr.String()))}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		name := args
		for name[0] == "-c" || name[0] == "-C" {
			name = name[2:]
		}
		if strings.HasPrefix(name[0], "--") && len(name) > 1 {
			name = name[1:]
		}
		return &ExitError{name[0], exit.ExitCode(), strings.TrimSpace(stderr.String())}
	}
	return err
}

// RunWithInput runs git with input on stdin, and returns its stdout.
func (r Runner) RunWithInput(ctx context.Context, input string, args ...string) (string, error) {
	var stdin io.Reader
	if input != "" {
		stdin = strings.NewReader(input)
	}
	var stdout strings.Builder
	err := r.RunStreaming(ctx, stdin, &stdout, args...)
	return stdout.String(), err
}

// ReadOutput runs git, and returns its stdout without the trailing newline.
func (r Runner) ReadOutput(ctx context.Context, args ...string) (string, error) {
	out, err := r.RunWithInput(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// ReadList runs a git command with NUL-terminated output, and returns the items.
func (r Runner) ReadList(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.RunWithInput(ctx, "", args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}
