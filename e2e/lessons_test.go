package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

type storedLesson struct{ ID, Text, Origin, Source string }

func (h *testHarness) listLessons() (all []storedLesson) {
	h.t.Helper()
	requireNoError(h.t, json.Unmarshal([]byte(h.runMuster(0, "lessons", "list", "--json")), &all))
	return all
}

// The two repositories share a state directory, as they do on one machine.
func TestFixedFailureAddsALessonForItsRepository(t *testing.T) {
	t.Parallel()
	const evidence = "error: schema.sql is stale"
	const advice = "The columns are sorted by name"
	var prompt atomic.Value
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		prompt.Store(r.Prompt())
		switch {
		case r.HasTool("emit_task"):
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "P", "instructions": "Work"}))(r)
		case r.Contains("Attempt 1 failed"):
			return modelserver.ReplyInOrder(modelserver.CallTool("record_lesson", toolArgs{"text": advice}), modelserver.CallTool("bash", toolArgs{"command": "touch user.go schema.sql"}))(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "touch user.go"}))(r)
	})
	h := newHarness(t)
	other := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	other.env = h.env
	first := h.runForStatus(0, "run", "-f", h.writeMission(`
- {task_id: A, title: Add a column, instructions: Work, validation: {test_command: 'test -e schema.sql || { echo "error: schema.sql is" stale; false; }'}}`))
	requireNoError(t, first.checkStates("A=landed/2"))
	requireNoError(t, checkContains(h.runMuster(0, "status"), "claude-sonnet-5-6: large, because an earlier attempt failed"))
	storedLessons := h.listLessons()
	if len(storedLessons) != 2 || storedLessons[0].Origin != "agent" || storedLessons[1].Origin != "fix" || storedLessons[1].Source != "mission "+first.ID+", task A" {
		t.Fatalf("unexpected lessons: %+v", storedLessons)
	}
	runAndGetPrompt := func(h *testHarness, args ...string) string {
		h.runMuster(0, append([]string{"run"}, args...)...)
		return prompt.Load().(string)
	}
	next := h.writeMission(`{task_id: B, instructions: Drop a column}`)
	for _, actualPrompt := range []string{runAndGetPrompt(h, "-f", next), runAndGetPrompt(h, "--plan-only", "Rename a column")} {
		for _, part := range []string{evidence, "also changing schema.sql", advice, "not orders"} {
			requireNoError(t, checkContains(actualPrompt, part))
		}
	}
	if actualPrompt := runAndGetPrompt(other, "-f", next); strings.Contains(actualPrompt, "schema.sql") || strings.Contains(actualPrompt, advice) {
		t.Errorf("the lessons leaked into another repository's prompt:\n%s", actualPrompt)
	}
	h.runMuster(0, "lessons", "forget", storedLessons[1].ID)
	if actualPrompt := runAndGetPrompt(h, "-f", next); strings.Contains(actualPrompt, evidence) || !strings.Contains(actualPrompt, advice) {
		t.Errorf("after lessons forget, expected only the agent's lesson in the prompt:\n%s", actualPrompt)
	}
}

// The killed process owns the embedded server, so the kill interrupts any lesson write that is in flight.
func TestWritersAndAKillLoseNoAcknowledgedLesson(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	serverOwner := h.startProcess("muster", "run", "-f", h.writeMission(fmt.Sprintf(`{task_id: A, run: "while test -d %s; do sleep 0.2; done"}`, h.getFlagDirectory()))).waitForStderr("Mission")
	const writerCount = 32
	const lessonsPerWriter = 3
	var running []*process
	for w := range writerCount {
		loop := fmt.Sprintf(`for n in $(seq %d); do muster lessons add "Writer %d says $n" >&2 || exit; echo "Writer %[2]d says $n"; done`, lessonsPerWriter, w)
		running = append(running, h.startProcess("sh", "-c", loop))
	}
	listAcknowledged := func() (texts []string) {
		for _, p := range running {
			texts = slices.AppendSeq(texts, strings.Lines(p.stdout.String()))
		}
		return texts
	}
	target := h.startProcess("muster", "lessons", "add", "This one may be lost")
	requireNoError(t, waitUntil(func() error { return checkAtLeast(len(listAcknowledged()), 1, "lessons") }))
	serverOwner.kill()
	target.kill()
	for _, p := range running {
		p.expectExit(0)
	}
	stored := h.listLessons()
	for _, text := range listAcknowledged() {
		if !slices.ContainsFunc(stored, func(l storedLesson) bool { return l.Text+"\n" == text }) {
			t.Errorf("the acknowledged lesson %q was lost", text)
		}
	}
	requireNoError(t, checkAtLeast(len(stored), writerCount*lessonsPerWriter, "lessons"))
}
