//go:build chaos

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestChaosFullDiskOnlyDelaysWork(t *testing.T) {
	t.Parallel()
	for name, hasHub := range map[string]bool{"run": false, "hub": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			disk := mountSmallDisk(h, 64)
			var hub *process
			if hasHub {
				h.env = append(h.env, monitoredEnv...)
				hub, _ = h.startHub()
			}
			var tasks strings.Builder
			var expected []string
			for i := range 8 {
				expected = append(expected, fmt.Sprint("T", i))
				fmt.Fprintf(&tasks, "- {task_id: T%d, max_attempts: 1, run: 'until test -e %s/go; do sleep 0.05; done; echo %[1]d > f%[1]d'}\n", i, h.getFlagDirectory())
			}
			run := h.startProcess("muster", "run", "--json", "-f", h.writeMission(tasks.String())).waitForStderr("started")

			release := disk.fillFreeSpace()
			h.setFlag("go")
			run.waitForStderr("Waiting for free space on the disk")
			requireNoError(t, checkContains(h.runForStatus(0, "status").WaitingFor, "the disk of"))
			if hasHub {
				waitForMonitorResponse(hub, "/readyz", "503")
			}
			release()

			s := parseStatus(t, run.expectExit(0))
			if landed := slices.Sorted(slices.Values(h.listLandedTasks(s.Branch))); !slices.Equal(landed, expected) {
				t.Errorf("unexpected tasks on the branch: %v", landed)
			}
			if hasHub {
				waitForMonitorResponse(hub, "/readyz", "200")
			}
			h.runMuster(0, "doctor", "--sandbox", "off")
		})
	}
}

func TestChaosIgnoredWriteErrorDoesNotLand(t *testing.T) {
	t.Parallel()
	for name, task := range map[string]string{"command": "run: '%s'", "agent": "instructions: '%s'"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			disk := mountSmallDisk(h, 64)
			signals := h.getFlagDirectory()
			command := fmt.Sprintf("touch %s/waiting; until test -e %[1]s/go; do sleep 0.05; done; echo content > note; touch %[1]s/written; "+
				"until test -e %[1]s/end; do sleep 0.05; done", signals)
			server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
				if r.HasTool("bash") && r.Turn == 0 {
					return modelserver.CallTool("bash", toolArgs{"command": command})
				}
				return modelserver.ReplyText("Done.")
			})
			h.env = append(h.env, server.Env("anthropic")...)
			file := h.writeMission("model: anthropic/scripted\ngate: 'true'\ntasks:\n- task_id: note\n  max_attempts: 1\n  " + fmt.Sprintf(task, command))
			run := h.startProcess("muster", "run", "--json", "-f", file, "--sandbox-path", signals)
			waitForSignal := func(name string) {
				requireNoError(t, waitUntil(func() error {
					_, err := os.Stat(filepath.Join(signals, name))
					return err
				}))
			}

			waitForSignal("waiting")
			release := disk.fillFreeSpace()
			h.setFlag("go")
			waitForSignal("written")
			h.setFlag("end")
			run.waitForStderr("Waiting for free space on the disk")
			release()

			s := parseStatus(t, run.expectExit(0))
			if actual := h.runShell("git show " + s.Branch + ":note"); actual != "content" {
				t.Errorf("the landed file holds %q, expected %q", actual, "content")
			}
		})
	}
}
