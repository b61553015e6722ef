package e2e

import (
	"bytes"
	"strings"
	"testing"
)

// runAndTruncateLog finishes a mission of six tasks, and then repairs its log after the loss of most of it.
func runAndTruncateLog(t *testing.T, settings string) (*testHarness, missionStatus) {
	h := newHarness(t)
	s := h.runForStatus(0, "run", "-f", h.writeMission(settings+"tasks:\n"+formatChainedTasks(6)))
	rewriteFile(t, h.getFirstBlockPath("MUSTER_LOG"), func(content []byte) []byte {
		return content[:bytes.Index(content, []byte(`"task.landed"`))+2000]
	})
	h.runMuster(0, "doctor", "--sandbox", "off", "--repair")
	return h, s
}

func TestMergeUsesTheRefsAfterARepair(t *testing.T) {
	t.Parallel()
	h, _ := runAndTruncateLog(t, "")
	h.runMuster(0, "merge")
	h.expectOutput("ls | xargs", "T0 T1 T2 T3 T4 T5")
}

func TestFetchAfterARepairKeepsTheLaterCommits(t *testing.T) {
	t.Parallel()
	h, s := runAndTruncateLog(t, "atomic: true\n")
	staging := "refs/muster/staging/" + s.ID
	h.runShell("git update-ref " + staging + " " + s.Head)
	h.startProcess("muster", "fetch").waitForExit()
	h.expectOutput("git rev-parse "+staging, s.Head)
}

func TestTruncatedLogIsDetectedAfterARestore(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	s := h.runForStatus(0, "run", "-f", h.writeMission(formatChainedTasks(3)))
	h.runShell(`muster backup ../backup.tar.gz && rm -r "$MUSTER_HOME" && muster restore ../backup.tar.gz`)
	rewriteFile(t, h.getFirstBlockPath("MUSTER_LOG"), func([]byte) []byte { return nil })
	requireNoError(t, checkContains(h.runMuster(1, "doctor", "--sandbox", "off"), "mission "+s.ID))
}

func TestGCKeepsTheOnlyRefToAMissionsWork(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	s := h.runForStatus(0, "run", "-f", h.writeMission(formatChainedTasks(2)))
	h.runShell("git branch -D " + s.Branch + " && muster gc --older-than 0s")
	h.expectOutput("git for-each-ref --format='%(objectname)' refs/muster", s.Head)
}

func TestSecretsAreRedactedInFileNamesAndSubjects(t *testing.T) {
	t.Parallel()
	key := "ghp_" + strings.Repeat("aB3x9Z", 6)
	h := newHarness(t)
	h.env = append(h.env, "SERVICE_TOKEN=made-up-value-8841")
	s := h.runForStatus(1, "run", "-f", h.writeMission(`
env: [SERVICE_TOKEN]
tasks:
  - {task_id: name, max_attempts: 1, run: touch file-$SERVICE_TOKEN}
  - {task_id: subject, run: 'touch a; : `+key+`'}
  - {task_id: title, depends_on: subject, run: touch b, title: Rotate `+key+`}`))
	requireNoError(t, s.checkStates("name=failed", "subject=landed"))
	requireNoError(t, checkContains(s.getTask("name").Error, "the name of file-[redacted]"))
	h.expectOutput("git log --format=%s main.."+s.Branch, "Rotate [redacted]\ntouch a; : [redacted]")
}
