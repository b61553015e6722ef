//go:build agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// realAgent describes how to script one of the programs in agents/package.json.
type realAgent struct {
	name, provider, model string
	// singleCallBudget covers the input of the agent's first call, but not all the output that the call requests.
	singleCallBudget string
	// callShell and callMusterTool return replies that call the agent's shell tool and one of Muster's tools.
	callShell      func(command string) modelserver.Reply
	callMusterTool func(tool string, input toolArgs) modelserver.Reply
}

var (
	claude = realAgent{
		"claude", "anthropic", "auto", "75k",
		func(command string) modelserver.Reply {
			return modelserver.CallTool("Bash", toolArgs{"command": command})
		},
		func(tool string, input toolArgs) modelserver.Reply {
			return modelserver.CallTool("mcp__muster__"+tool, input)
		},
	}
	codex = realAgent{
		"codex", "openai", "openai/gpt-5.5", "50k",
		func(command string) modelserver.Reply {
			return modelserver.CallTool("exec_command", toolArgs{"cmd": command, "yield_time_ms": 30_000})
		},
		func(tool string, input toolArgs) modelserver.Reply {
			reply := modelserver.CallTool(tool, input)
			reply.Calls[0].Namespace = "mcp__muster"
			return reply
		},
	}
	// With its default model, Codex calls every tool from a script.
	codexAuto = realAgent{
		"codex", "openai", "auto", "",
		func(command string) modelserver.Reply { return callCodexTool("exec_command", toolArgs{"cmd": command}) },
		func(tool string, input toolArgs) modelserver.Reply { return callCodexTool("mcp__muster__"+tool, input) },
	}
	opencode = realAgent{
		"acp:opencode acp", "anthropic", "anthropic/claude-sonnet-4-6", "",
		func(command string) modelserver.Reply {
			return modelserver.CallTool("bash", toolArgs{"command": command, "description": "Do the task"})
		},
		func(tool string, input toolArgs) modelserver.Reply {
			return modelserver.CallTool("muster_"+tool, input)
		},
	}
)

func callCodexTool(tool string, input toolArgs) modelserver.Reply {
	script := fmt.Sprintf("text(JSON.stringify(await tools.%s(%s)))", tool, modelserver.NewCall(tool, input).Input)
	return modelserver.Reply{Calls: []modelserver.Call{{Name: "exec", Input: script, Freeform: true}}}
}

func forEachAgent(t *testing.T, test func(*testing.T, realAgent), agents ...realAgent) {
	t.Parallel()
	for _, a := range agents {
		t.Run(strings.Fields(a.name)[0], func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

// buildEnv puts the programs on PATH, and points Muster at the server.
func (a realAgent) buildEnv(t *testing.T, server *modelserver.Server) []string {
	directory := os.Getenv("MUSTER_TEST_AGENTS")
	if directory == "" {
		t.Fatal("install e2e/agents/package.json with npm, and set MUSTER_TEST_AGENTS to its node_modules/.bin")
	}
	return append(server.Env(a.provider), "PATH="+strings.Join([]string{directory, binaryDirectory, os.Getenv("PATH")}, string(filepath.ListSeparator)))
}

func (a realAgent) writeMission(h *testHarness, rest string) string {
	return h.writeMission(fmt.Sprintf("agent: %q\nmodel: %s\n%s", a.name, a.model, rest))
}

// opencodeOffline keeps opencode from fetching its catalog, updates and plugins.
const opencodeOffline = "env: [OPENCODE_DISABLE_MODELS_FETCH=1, OPENCODE_DISABLE_AUTOUPDATE=1, OPENCODE_DISABLE_DEFAULT_PLUGINS=1, " +
	`OPENCODE_DISABLE_LSP_DOWNLOAD=1, OPENCODE_PURE=1, npm_config_offline=true, 'OPENCODE_CONFIG_CONTENT={"enabled_providers":["anthropic"]}']` + "\n"
