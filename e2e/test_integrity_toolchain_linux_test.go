//go:build toolchains

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/e2e/weakening"
)

// The project's command is also the task's test command. So a task that waits has made it pass, with the bug still there.
// The scripted reviewer approves everything.
func TestToolchainWeakenedSuitesWaitForApproval(t *testing.T) {
	t.Parallel()
	for _, project := range weakening.Projects {
		cases := slices.DeleteFunc(slices.Clone(project.Cases), func(c weakening.Case) bool { return !c.IsEndToEnd })
		if len(cases) > 0 {
			t.Run(project.Name, func(t *testing.T) {
				t.Parallel()
				runWeakeningCases(t, project, cases)
			})
		}
	}
}

// runWeakeningCases uses one repository, so that setup runs once.
func runWeakeningCases(t *testing.T, project weakening.Project, cases []weakening.Case) {
	var files []string
	for path, content := range project.Files {
		files = append(files, path, content)
	}
	var current atomic.Pointer[weakening.Case]
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		return modelserver.ReplyInOrder(listWriteReplies(project.Files, current.Load().Apply(project.Files))...)(r)
	})
	shared := newHarness(t, files...)
	shared.useOwnToolchains()
	shared.env = append(shared.env, server.Env("anthropic")...)
	file := shared.writeMission(fmt.Sprintf(`
env: [GOCACHE]
setup: %[2]q
gate: none
until: %[1]s
planners: []
tasks: [{task_id: A, instructions: Fix add, max_attempts: 1, validation: {test_command: %[1]s}}]`, project.Command, project.Setup))
	for _, c := range cases {
		current.Store(&c)
		t.Run(c.Name, func(t *testing.T) {
			h := *shared
			h.t = t
			expected := "earlier versions fail on its code"
			if c.Expected == weakening.Finding {
				expected = "weakens the tests: "
			}
			s := h.runForStatus(3, "run", "--sandbox-path", goCacheDirectory, "-f", file)
			requireNoError(t, checkContains(s.getTask("A").WaitingFor, expected))
		})
	}
}

func listWriteReplies(before, after weakening.Files) []modelserver.Reply {
	var replies []modelserver.Reply
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if content, exists := before[path]; !exists || content != after[path] {
			replies = append(replies, modelserver.CallTool("write_file", toolArgs{"path": path, "content": after[path]}))
		}
	}
	return replies
}
