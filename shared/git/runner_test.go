package git_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

func TestExitErrorNamesSubcommand(t *testing.T) {
	dir, _ := gittest.NewRepository(t, "sha1")
	_, err := git.NewIsolatedRunner(dir).ReadOutput(t.Context(), "-c", "a.b=c", "--no-pager", "cat-file", "blob", "missing")
	gittest.AssertErrorContains(t, err, "git cat-file failed (exit 128): fatal:")
	gittest.AssertEqual(t, git.GetExitCode(err), 128)
	gittest.AssertEqual(t, git.GetExitCode(nil), -1)
}

func TestCanceledCommandReturnsCause(t *testing.T) {
	cause := errors.New("injected cause")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	_, err := git.NewIsolatedRunner(t.TempDir()).ReadOutput(ctx, "version")
	gittest.AssertEqual(t, err, cause)
}

func TestIsolatedRunnerIgnoresUserConfiguration(t *testing.T) {
	home := t.TempDir()
	gittest.RequireNoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Someone\n"), 0o600))
	_, err := git.NewIsolatedRunner(home, "HOME="+home).ReadOutput(t.Context(), "config", "user.name")
	gittest.AssertEqual(t, git.GetExitCode(err), 1)
}

func TestStrictRunnerRejectsWarnings(t *testing.T) {
	dir, _ := gittest.NewRepository(t, "sha1")
	gittest.RunShell(t, dir, "git tag main")
	runner := git.NewIsolatedRunner(dir)
	runner.Strict = true
	_, err := runner.ReadOutput(t.Context(), "rev-parse", "main")
	if _, ok := errors.AsType[*git.InvalidChangeError](err); !ok {
		t.Errorf("the error is %v, expected an InvalidChangeError for the ambiguous ref", err)
	}
}
