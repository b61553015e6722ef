//go:build agents

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// Claude Code is the MCP client in this test. Its final reply repeats the last tool result.
func TestRealAgentSubmitsAMissionThroughMCP(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case r.Contains("Plan this goal"):
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "GREET", "instructions": "Write a greeting"}))(r)
		case r.Contains("# Task GREET"):
			return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "greeting", "content": "hello\n"}))(r)
		case r.Turn == 0:
			return claude.callMusterTool("submit", toolArgs{"goal": "Greet the reader"})
		case strings.Contains(r.LastMessage(), "total_bytes"):
			return modelserver.ReplyText("It landed: " + r.Results[0].Text)
		case strings.Contains(r.LastMessage(), `"state":"succeeded"`):
			return claude.callMusterTool("diff", toolArgs{"task_id": "GREET"})
		case r.Turn > 5:
			return modelserver.ReplyText("It went wrong: " + r.LastMessage())
		}
		return claude.callMusterTool("wait", toolArgs{})
	})
	h := newHarness(t)
	h.env = append(append(h.env, claude.buildEnv(t, server)...), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CONFIG_DIR="+filepath.Join(h.dir, "home"))
	output := h.runShell(`exec claude --print "Have Muster greet the reader" --permission-mode=dontAsk --allowedTools=mcp__muster ` +
		`--strict-mcp-config '--mcp-config={"mcpServers":{"muster":{"command":"muster","args":["mcp"]}}}'`)
	requireNoError(t, checkContains(output, "It landed: "))
	requireNoError(t, checkContains(output, "+hello"))
	if s := h.runForStatus(0, "status"); h.runShell("git show "+s.Branch+":greeting") != "hello" {
		t.Errorf("the branch lacks the work of %+v", s)
	}
}
