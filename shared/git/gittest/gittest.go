// Package gittest creates git repositories for tests.
package gittest

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
)

// RequireNoError ends the test if err is not nil.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// RunShell runs script in dir without the user's git configuration, and returns its trimmed output.
func RunShell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	cmd.Env = git.NewIsolatedRunner(dir, "GIT_AUTHOR_NAME=T", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=T", "GIT_COMMITTER_EMAIL=t@example.com").Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// NewRepository creates a repository with one commit on the branch main. objectFormat is sha1 or sha256.
// The names d, d- and d.x sort differently in a tree than as paths.
func NewRepository(t testing.TB, objectFormat string) (dir, commit string) {
	t.Helper()
	dir = t.TempDir()
	commit = RunShell(t, dir, "git init -q --initial-branch=main --object-format="+objectFormat+` && mkdir d d.x &&
		for f in a b c d/a d/b d.x/a d-; do echo "text of $f" > $f; done &&
		echo ignored > .gitignore && git add -A && git commit -qm base && git rev-parse HEAD`)
	return dir, commit
}

// AssertEqual checks that actual and expected are deeply equal.
func AssertEqual[T any](t testing.TB, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual   %+v\nexpected %+v", actual, expected)
	}
}

// AssertErrorContains checks that err is not nil and that its message contains expected.
func AssertErrorContains(t testing.TB, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("the error is %v, expected one that contains %q", err, expected)
	}
}
