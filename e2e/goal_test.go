package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

var focuses = []string{"alpha", "beta", "gamma", "delta"}

const tasksPerFocus = 5

// newListHarness commits a copy of the standard library's container/list, with its tests.
func newListHarness(t *testing.T) *testHarness {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	requireNoError(t, err)
	files := []string{"go.mod", "module example.com/list\n\ngo 1.24\n", "AGENTS.md", "Keep every helper in a file of its own.\n"}
	for _, name := range []string{"list.go", "list_test.go"} {
		content, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "container", "list", name))
		requireNoError(t, err)
		files = append(files, name, string(content))
	}
	return newHarness(t, files...)
}

// newListScript plans and writes, for each focus, a chain of functions that each call the previous one.
// Every planner picks the same task ids. started is closed when the first task calls the model.
func newListScript(t *testing.T) func(modelserver.Request) modelserver.Reply {
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	return func(r modelserver.Request) modelserver.Reply {
		if !r.Contains("Keep every helper in a file of its own.") {
			t.Error("the prompt lacks the repository's AGENTS.md")
		}
		if r.HasTool("emit_task") {
			return replyAsChainPlanner(t, r, started)
		}
		start()
		return replyAsChainAgent(r)
	}
}

func replyAsChainPlanner(t *testing.T, r modelserver.Request, started <-chan struct{}) modelserver.Reply {
	focus := regexp.MustCompile(`Your focus: (\w+)`).FindStringSubmatch(r.Prompt())[1]
	switch n := r.Turn - 2; {
	case r.Turn == 0:
		return modelserver.CallTool("search", toolArgs{"pattern": `func \(l \*List\) Len`})
	case r.Turn == 1:
		if err := checkContains(r.LastMessage(), "list.go"); err != nil {
			t.Error(err)
		}
		return modelserver.CallTool("emit_task", toolArgs{"task_id": "bad", "run": "true", "affected_files": []string{"../outside"}})
	case n == tasksPerFocus:
		// The plan does not end until one of its tasks runs.
		return modelserver.Reply{Text: "That is all.", BlockUntil: started}
	default:
		if n == 0 && (!strings.Contains(r.LastMessage(), "run") || !strings.Contains(r.LastMessage(), "../outside")) {
			t.Errorf("the result of emit_task omits a validation error: %s", r.LastMessage())
		}
		name := fmt.Sprint(focus, n)
		task := toolArgs{
			"task_id": fmt.Sprint("T", n), "title": "Add " + name, "instructions": []string{"Write the function " + name},
			"affected_files": []string{name + ".go"}, "creates": []string{name},
		}
		switch {
		case n == 2:
			task["uses"] = []string{fmt.Sprint(focus, n-1)}
		case n > 0:
			task["depends_on"] = []string{fmt.Sprint("T", n-1)}
		}
		if n == 3 {
			task["validation"] = toolArgs{"test_command": "go vet ."}
		}
		return modelserver.CallTool("emit_task", task)
	}
}

func replyAsChainAgent(r modelserver.Request) modelserver.Reply {
	match := regexp.MustCompile(`Write the function ([a-z]+)(\d)`).FindStringSubmatch(r.Prompt())
	name := match[1] + match[2]
	body := "l.Len()"
	if match[2] != "0" {
		body = fmt.Sprintf("%s%c(l) + 1", match[1], match[2][0]-1)
	}
	// One task fails its own test and fixes that in the same conversation. Another fails the gate once.
	hasBug := name == "alpha3" || name == "beta1" && !r.Contains("undefined: oops")
	switch {
	case r.Turn == 0 && hasBug:
		body = "oops + " + body
		fallthrough
	case r.Turn == 0:
		return modelserver.CallTool("write_file", toolArgs{"path": name + ".go", "content": fmt.Sprintf("package list\n\nfunc %s(l *List) int {\n\treturn %s\n}\n", name, body)})
	case len(r.Results) == 0 && name == "alpha3" && strings.Contains(r.LastMessage(), "undefined: oops"):
		return modelserver.CallTool("edit_file", toolArgs{"path": name + ".go", "old_text": "oops + ", "new_text": ""})
	}
	return modelserver.ReplyText("Done.")
}

const listMission = `
goal: Add chains of helpers
planners: [alpha, beta, gamma, delta]
gate: go test ./...
env: [GOCACHE]
`

func expectListMissionLanded(t *testing.T, h *testHarness, s missionStatus, server *modelserver.Server) {
	t.Helper()
	requireNoError(t, s.checkStates("succeeded"))
	landed := h.listLandedTasks(s.Branch)
	if expected := len(focuses) * tasksPerFocus; len(s.Tasks) != expected || len(slices.Compact(slices.Sorted(slices.Values(landed)))) != expected || len(landed) != expected {
		t.Fatalf("expected %d tasks, each landed once; landed %v", expected, landed)
	}
	if bill := server.Bill().Total(); s.Tokens.Used != bill {
		t.Errorf("Muster counted %d tokens, and the server billed %d", s.Tokens.Used, bill)
	}
	h.runShell("git checkout -q " + s.Branch + " && go test ./... && ! grep oops *.go && test -e delta4.go")
}

func TestGoalInOneProcess(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := modelserver.Start(t, newListScript(t))
			h := newListHarness(t)
			h.env = append(h.env, server.Env(provider)...)
			expectListMissionLanded(t, h, h.runForStatus(0, "run", "-f", h.writeMission(listMission), "--sandbox-path", goCacheDirectory), server)
		})
	}
}

func TestGoalOnAFleet(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := modelserver.Start(t, newListScript(t))
			f := newFleet(t)
			f.startRole(nil, "coordinator")
			f.startRole(server.Env(provider), "planner")
			for range 3 {
				f.startRole(server.Env(provider), "worker", "--slots", "2", "--sandbox-path", goCacheDirectory)
			}
			h := f.configureClient(newListHarness(t))
			expectListMissionLanded(t, h, h.runForStatus(0, "run", "-f", h.writeMission(listMission), "--model", provider+"/scripted"), server)
			workers := h.runShell(`muster events --json | grep '"kind":"attempt"' | grep -o '"worker":"[^"]*"' | sort -u`)
			if strings.Count(workers, "\n") == 0 {
				t.Errorf("one worker ran every attempt: %s", workers)
			}
		})
	}
}

func TestPlanOnlyPrintsAFileThatRunAccepts(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return modelserver.ReplyInOrder(
				modelserver.CallTool("emit_task", toolArgs{"task_id": "010", "instructions": "Write: no", "affected_files": []string{"./a.txt"}}),
				modelserver.CallTool("emit_task", toolArgs{"task_id": "no", "instructions": "Write more", "depends_on": []string{"010"}}),
			)(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "echo $MUSTER_TASK_ID >> a.txt"}))(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	plan := h.runMuster(0, "run", "Write some lines", "--plan-only", "--gate", "true")
	if refs := h.runShell("git for-each-ref --format='%(refname)'"); refs != "refs/heads/main" || server.RequestCount() != 3 {
		t.Fatalf("planning made %d requests, and these refs: %s", server.RequestCount(), refs)
	}
	s := h.runForStatus(0, "run", "-f", h.writeMission(plan))
	if actual := h.runShell("git show " + s.Branch + ":a.txt"); actual != "010\nno" || len(s.Planners) > 0 {
		t.Errorf("the plan produced %q, with planners %v", actual, s.Planners)
	}
}
