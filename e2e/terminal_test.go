package e2e

import (
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestRunOnATerminalShowsTheDiffAndAsks(t *testing.T) {
	t.Parallel()
	const controlSequences = "\x1b]0;owned\a\x1b[2J<b>\u200b\U000e0041"
	h := newHarness(t, "one", "first "+controlSequences+"\n", "two", "second\n", "three", "third\n", "four", "fourth\n")
	screen := h.startOnTerminal("run", "--sandbox", "off", "-f", h.writeMission(`
env: [SIGNALS]
tasks:
  - {task_id: one, run: 'until [ -e $SIGNALS/typed ]; do sleep 0.05; done; cat one; rm one'}
  - {task_id: two, run: rm two, depends_on: one}
  - {task_id: three, run: rm three, depends_on: one, priority: low, affected_files: [z]}
  - {task_id: beside, run: 'until [ -e $SIGNALS/asked ]; do sleep 0.05; done; touch beside'}`))
	screen.typeText("y\ny")
	h.waitForStates("one=running")
	h.runShell("touch $SIGNALS/typed")
	if output := screen.waitForOutput("Approve?"); !strings.Contains(output, `-first \x1b]0;owned\a\x1b[2J<b>\u200b\U000e0041`) || !strings.Contains(output, "it deletes one") {
		t.Errorf("the diff is missing or not escaped: %q", output)
	}
	// Input typed before the prompt is discarded, and the other task continues during the prompt.
	h.runShell("touch $SIGNALS/asked")
	h.waitForStates("one=waiting", "beside=landed")
	screen.typeText("y\n")

	// Another process resolves one approval, so its prompt is withdrawn.
	h.waitForStates("two=waiting", "three=waiting")
	promptedTask := "two"
	other := "three"
	if strings.Contains(screen.waitForOutput("Approve?"), "it deletes three") {
		promptedTask, other = other, promptedTask
	}
	h.runMuster(0, "reject", promptedTask)
	screen.waitForOutput("it deletes " + other)
	screen.waitForOutput("Approve?")
	screen.typeText("\n")
	screen.expectExit(3)

	screen = h.startOnTerminal("resume")
	screen.waitForOutput("Approve?")
	screen.typeText("Y\n")
	screen.expectExit(1)
	h.waitForStates("one=landed/1", promptedTask+"=failed", other+"=landed/1")
	for _, command := range []string{"logs", "diff"} {
		output := h.startOnTerminal(command, "one")
		output.expectExit(0)
		output.waitForOutput(`first \x1b]0;owned\a\x1b[2J<b>\u200b\U000e0041`)
	}
}

func TestRunOnATerminalAsksForThePlanAnAnswerAndBudget(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case r.HasTool("emit_task") && r.Turn == 0:
			return modelserver.CallTool("emit_task", toolArgs{"task_id": "T", "instructions": []string{"Write the colour down"}})
		case r.HasTool("emit_task"), r.Turn > 1:
			return modelserver.ReplyText("Done.")
		case r.Turn == 0:
			return modelserver.CallTool("ask_human", toolArgs{"question": "Which colour?\x1b[2J"})
		}
		return modelserver.CallTool("write_file", toolArgs{"path": "colour", "content": r.LastMessage()})
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	screen := h.startOnTerminal("run", "--budget", "10", "-f", h.writeMission("goal: Pick a colour\nrequire_approval: [plan]"))
	screen.waitForOutput("Add how much")
	screen.typeText("plenty\n")
	screen.waitForOutput("Add how much")
	screen.typeText("1M\n")
	requireNoError(t, checkContains(screen.waitForOutput("Approve?"), "Write the colour down"))
	h.waitForStates("waiting", "T=pending/0")
	screen.typeText("y\n")
	requireNoError(t, checkContains(screen.waitForOutput("Your answer"), `| Which colour?\x1b[2J`))
	screen.typeText("Teal\n")
	screen.expectExit(0)
	requireNoError(t, checkContains(h.runShell("git show "+h.waitForStates("succeeded").Branch+":colour"), "Teal"))
}
