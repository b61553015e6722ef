package branchmerge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/spec"
)

const missionID = "abc"

// fixture is a user's repository with the branch main checked out, and a mission whose commits are on the branch result.
type fixture struct {
	t        *testing.T
	checkout *checkout.Checkout
	mission  *mission.Mission
}

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFixture returns a mission that has landed the given tasks. Each has written its id to a file of that name.
func newFixture(t *testing.T, taskIDs ...string) *fixture {
	directory := t.TempDir()
	checkError(t, os.WriteFile(filepath.Join(directory, "README"), nil, 0o600))
	checkError(t, checkout.CreateRepository(t.Context(), directory, "Test", "test@example.com", "base"))
	userCheckout, err := checkout.Find(t.Context(), directory)
	checkError(t, err)
	f := &fixture{t: t, checkout: userCheckout}
	f.runGit("config", "commit.gpgsign", "false")
	target := mission.Target{Base: f.runGit("rev-parse", "HEAD"), Branch: "result", Settings: spec.Settings{Gate: "make test"}}
	f.runGit("switch", "--quiet", "--create", "result")
	for _, id := range taskIDs {
		f.commitFile(id, id, fmt.Sprintf("Add %s\n\nMuster-Task: %[1]s\nMuster-Mission: %s", id, missionID))
	}
	repo := &mission.Repo{Target: target, Head: f.runGit("rev-parse", "HEAD")}
	f.mission = &mission.Mission{Config: mission.Config{ID: missionID, Target: target}, Repos: []*mission.Repo{repo}}
	f.runGit("switch", "--quiet", "main")
	return f
}

func (f *fixture) runGit(args ...string) string {
	f.t.Helper()
	output, err := exec.Command("git", append([]string{"-C", f.checkout.Root}, args...)...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *fixture) writeFile(name, content string) {
	checkError(f.t, os.WriteFile(filepath.Join(f.checkout.Root, name), []byte(content), 0o600))
}

func (f *fixture) commitFile(name, content, message string) {
	f.writeFile(name, content)
	f.runGit("add", name)
	f.runGit("commit", "--quiet", "--message", message)
}

func (f *fixture) tryPrepare() (*Merge, error) {
	return Prepare(f.t.Context(), f.mission, client.Checkouts{f.checkout})
}

func (f *fixture) mustPrepare() *Merge {
	f.t.Helper()
	merge, err := f.tryPrepare()
	checkError(f.t, err)
	return merge
}

// checkSubjects compares the subjects of the commits on main, newest first and separated by commas.
func (f *fixture) checkSubjects(expected string) {
	f.t.Helper()
	if actual := strings.ReplaceAll(f.runGit("log", "--format=%s", "main"), "\n", ","); actual != expected {
		f.t.Errorf("commits on main = %q, expected %q", actual, expected)
	}
}
