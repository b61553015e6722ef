package e2e

import (
	"syscall"
	"testing"
)

// hooksMission starts two servers: one that detaches, and one that keeps the output pipe open.
const hooksMission = `
env: [SIGNALS]
before: |
  sh -c 'sleep 600; :' "$SIGNALS/server" & echo $! > held.pid
  (setsid sh -c 'echo $$ > "$TMPDIR/pid"; sleep 600; :' "$SIGNALS/server" > /dev/null 2>&1 &)
  until test -s "$TMPDIR/pid"; do sleep 0.01; done
  echo "port $MUSTER_PORT" > config
after: kill -0 $(cat held.pid "$TMPDIR/pid") && touch stopped && echo "${MUSTER_TASK_ID:-gate}" >> "$SIGNALS/after"
gate: kill -0 $(cat held.pid "$TMPDIR/pid")
`

func TestBeforeHookProcessesRunUntilAfterHookEnds(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "config", "port 1\n")
	s := h.runForStatus(1, h.withSignalsWritable("run", "-f", h.writeMission(hooksMission+`tasks:
  - {task_id: good, run: kill -0 $(cat held.pid) && touch good}
  - {task_id: fails, run: exit 1, max_attempts: 1}
  - {task_id: slow, run: sleep 600, timeout: 100ms, max_attempts: 1}`))...)
	requireNoError(t, s.checkStates("good=landed/1", "fails=failed", "slow=failed"))
	h.expectOutput("git diff --name-only main "+s.Branch, "good")
	h.expectOutput(`sort -u "$SIGNALS/after" | xargs`, "fails gate good slow")
	h.expectNoServers()

	run := h.startProcess("muster", h.withSignalsWritable("run", "-f", h.writeMission(hooksMission+`tasks: [{task_id: stopped, run: touch $SIGNALS/started; sleep 600}]`))...)
	h.runShell(`until test -e "$SIGNALS/started"; do sleep 0.05; done`)
	run.sendSignal(syscall.SIGINT)
	run.expectExit(130)
	h.expectOutput(`tail -n 1 "$SIGNALS/after"`, "stopped")
	h.expectNoServers()
}

func TestHooksAreExcludedFromTaskTimeoutAndNamedInErrors(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	run := h.startProcess("muster", h.withSignalsWritable("run", "--json", "-f", h.writeMission(`
env: [SIGNALS]
before: until test -e $SIGNALS/go; do sleep 0.05; done; test $MUSTER_TASK_ID != early || { echo no database; exit 4; }
after: touch $SIGNALS/after-$MUSTER_TASK_ID; test $MUSTER_TASK_ID != late
tasks:
  - {task_id: early, run: touch early, max_attempts: 1}
  - {task_id: late, run: touch late, max_attempts: 1}`))...)
	h.waitForStatus(func(s missionStatus) error { return checkContains(s.getTask("early").WaitingFor, "the before command") })
	h.writeFiles("../signals/go", "")
	s := parseStatus(t, run.expectExit(1))
	requireNoError(t, checkContains(s.getTask("early").Error, "the before command"))
	requireNoError(t, checkContains(s.getTask("late").Error, "the after command"))
	requireNoError(t, checkContains(h.runMuster(0, "logs", "early"), "\nno database\n"))
	h.runShell(`test -e "$SIGNALS/after-early"`)
}
