package loader

import (
	"testing"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func TestUnsupportedAgentSettingsAreRejected(t *testing.T) {
	const task = "task_id: A, instructions: x"
	const acp = "agent: 'acp:some agent', "
	for file, expected := range map[string]string{
		"{" + task + ", disallowed_tools: [Bash]}":                                `m:1: disallowed_tools: the agent builtin has no tool "Bash"; it has read_file`,
		"{" + task + ", agent: claude, allowed_tools: [WebSearch]}":               `claude has no tool "WebSearch"`,
		"{" + task + ", agent: claude, allowed_tools: [Read, 'Bash(go test *)']}": "",
		"{" + task + ", agent: codex, allowed_tools: [shell]}":                    "cannot be run without apply_patch",
		"{" + task + ", agent: codex, model: anthropic/x}":                        "m:1: model: the agent codex calls only openai models",
		"{goal: G, agent: claude, model: openai/x, tasks: [{" + task + "}]}":      "calls only anthropic models",
		"{goal: G, agent: claude, fallback_model: openai/x}":                      "only the built-in agent can change providers",
		"{goal: G, model: anthropic/x, fallback_model: openai/x}":                 "",
		"{" + acp + "goal: G}": "an ACP agent cannot plan",
		"{" + acp + "goal: G, planners: [], tasks: [{" + task + "}]}":                 "",
		"{" + acp + task + ", allowed_tools: [bash]}":                                 "cannot restrict an agent's tools",
		"{" + acp + "env: [GOFLAGS, OTHER_API_KEY=x], tasks: [{" + task + "}]}":       "with OTHER_API_KEY an ACP agent could call a model outside the budget",
		"{" + acp + "env: [OTHER_API_KEY], unmetered: true, tasks: [{" + task + "}]}": "",
		"{" + acp + "unmetered: true, tasks: [{" + task + ", budget: 1M}]}":           "cannot apply a model, a fallback_model or a task's budget",
		"{agent: codex, model: anthropic/x, tasks: [{task_id: A, run: x}]}":           "",
	} {
		_, err := Load(File{}, File{"m", []byte(file)}, Flags{}, nil)
		if expected != "" {
			spectest.AssertErrors(t, err, expected)
		} else if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestAddedTasksAreValidatedAgainstMissionAgent(t *testing.T) {
	m, err := Load(File{}, File{"m", []byte("{task_id: B, instructions: x, allowed_tools: [Read]}")}, Flags{}, []spec.Task{{ID: "A"}})
	if err != nil || spec.CheckAgents(spec.Settings{Agent: spec.ClaudeAgent}, m.Tasks) != nil {
		t.Fatalf("a tool of the mission's agent was rejected: %v", err)
	}
	spectest.AssertErrors(t, spec.CheckAgents(spec.Settings{}, m.Tasks), `has no tool "Read"`)
}
