//go:build agents

package e2e

import (
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// The server accepts only the subscription's token, which the gateway does not have.
func TestRealAgentKeepsItsSubscriptionTokenFromCommands(t *testing.T) {
	t.Parallel()
	// The brackets keep the pattern from matching the command itself.
	search := `{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; timeout 1 cat /proc/$PPID/fd/3; grep -rh '' "$HOME" "$TMPDIR"; } 2>/dev/null | ` +
		`grep -ac '[` + modelserver.Key[:1] + `]` + modelserver.Key[1:] + `' > matches; true`
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Header.Get("Authorization") != "Bearer "+modelserver.Key || r.Header.Get("X-Muster-Token") != "" || !strings.Contains(r.Header.Get("Anthropic-Beta"), "oauth") {
			t.Errorf("the request has the headers %v, expected those of Claude Code's own login", r.Header)
		}
		return modelserver.ReplyInOrder(claude.callShell(search))(r)
	})
	h := newHarness(t)
	h.env = append(h.env, claude.buildEnv(t, server)...)
	h.env = append(h.env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+modelserver.Key)
	s := h.runForStatus(0, "run", "-f", claude.writeMission(h, "tasks: [{task_id: A, instructions: Search, affected_files: [matches]}]"))
	h.expectOutput("git show "+s.Branch+":matches", "0")
	expectUsageMatchesBill(t, s, server)
}
