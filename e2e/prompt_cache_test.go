package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

// editShownFile acts as a model that edits its task's file in its first reply, provided that the prompt shows the file.
func editShownFile(r modelserver.Request) modelserver.Reply {
	shown := regexp.MustCompile(`const (value\d+) = 1`).FindStringSubmatch(r.Prompt())
	if shown == nil || r.Turn > 0 {
		return modelserver.ReplyText("The file was not shown, or the first reply did not end the work.")
	}
	return modelserver.Reply{Calls: []modelserver.Call{
		modelserver.NewCall("edit_file", toolArgs{"path": "src/" + shown[1] + ".js", "old_text": "= 1", "new_text": "= 2"}),
		modelserver.NewCall("finish", toolArgs{"status": "done", "summary": "Set " + shown[1] + " to 2."}),
	}}
}

const simpleEditCount = 30

// newSimpleEditMission returns a repository's files, and a mission with settings in which each task edits one of them.
// The last task depends on the first.
func newSimpleEditMission(settings string) (files []string, mission string) {
	mission = settings + "\ngate: test -d src\ntasks:\n"
	for i := range simpleEditCount {
		content := fmt.Sprintf("export const value%d = 1\n", i) + strings.Repeat("// A line that the task leaves as it is.\n", 30)
		files = append(files, fmt.Sprintf("src/value%d.js", i), content)
		mission += fmt.Sprintf("- task_id: T%d\n  instructions: Set the value to 2\n  affected_files: [src/value%d.js]\n", i, i)
	}
	return files, mission + "  depends_on: [T0]\n"
}

// fanOutScript is editShownFile with a delay before the first response begins. No reply ends until a second call has
// arrived, so the other calls must wait only for that beginning.
type fanOutScript struct {
	secondCall chan struct{}
	callCount  atomic.Int32
	// earlyCallCount counts the calls that arrived before the first response began.
	earlyCallCount atomic.Int32
	lastTaskPrompt atomic.Value
}

func (s *fanOutScript) replyTo(r modelserver.Request) modelserver.Reply {
	const timeToFirstToken = 500 * time.Millisecond
	switch s.callCount.Add(1) {
	case 1:
		time.Sleep(timeToFirstToken)
		s.earlyCallCount.Store(s.callCount.Load())
	case 2:
		close(s.secondCall)
	}
	if strings.Contains(r.Prompt(), fmt.Sprint("# Task T", simpleEditCount-1)) {
		s.lastTaskPrompt.Store(r.System + r.Prompt())
	}
	reply := editShownFile(r)
	reply.BlockUntil = s.secondCall
	return reply
}

func TestThirtySimpleEditsTakeOneCallEachAndShareACachedPrefix(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ provider, settings string }{
		"defaults":    {"anthropic", ""},
		"messages":    {"anthropic", "review: none\nmodel: " + modelserver.Messages.Model()},
		"completions": {"openai", "review: none\nmodel: " + modelserver.Chat.Model()},
		"responses":   {"openai", "review: none\nmodel: " + modelserver.Responses.Model()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := &fanOutScript{secondCall: make(chan struct{})}
			server := modelserver.Start(t, script.replyTo)
			f := newFleet(t)
			f.startRole(nil, "coordinator")
			f.startRole(server.Env(c.provider), "planner")
			for range 2 {
				f.startRole(server.Env(c.provider), "worker", "--slots", "8")
			}
			files, mission := newSimpleEditMission(c.settings)
			h := f.configureClient(newHarness(t, files...))
			s := h.runForStatus(0, "run", "-f", h.writeMission(mission))

			bill := server.Bill()
			share := float64(bill.CacheRead) / float64(bill.Total()-bill.Output)
			t.Logf("%d calls by agents, %d before the first response; %.0f%% of the input was read from the cache: %+v",
				script.callCount.Load(), script.earlyCallCount.Load(), 100*share, bill)
			if script.callCount.Load() != simpleEditCount || len(h.listLandedTasks(s.Branch)) != simpleEditCount {
				t.Error("expected one call and one commit for each task")
			}
			if script.earlyCallCount.Load() != 1 || share < 0.7 {
				t.Error("expected one call before the first response, and at least 70% from the cache")
			}
			requireNoError(t, checkContains(script.lastTaskPrompt.Load().(string), "> Set value0 to 2."))
			requireNoError(t, checkContains(script.lastTaskPrompt.Load().(string), "test -d src"))
			expectUsageMatchesBill(t, s, server)
		})
	}
}
