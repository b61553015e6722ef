package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker/gateway"
	"github.com/muster/muster/worker/process"
)

func buildClaudeCommand(s *externalSession, session string) (process.Command, error) {
	route := s.routes[model.Anthropic]
	servers := fmt.Sprintf(`{"mcpServers":{%q:{"type":"http","url":%q,"headers":{"Authorization":"Bearer ${%s}"}}}}`,
		gateway.ServerName, s.gateway.ToolsURL(), tokenVariable)
	args := []string{
		"claude", "--print", "--output-format=stream-json", "--verbose", "--permission-mode=dontAsk", "--model=" + route.Model,
		// A repository's settings could name another API server, or run hooks.
		"--setting-sources=user", "--strict-mcp-config", "--mcp-config=" + servers,
	}
	args = append(args, buildClaudeToolFlags(s)...)
	if session != "" {
		args = append(args, "--resume="+session)
	}
	for _, dir := range slices.Sorted(maps.Values(s.DependencyDirectories)) {
		args = append(args, "--add-dir="+s.Sandbox.getVisiblePath(dir))
	}
	command := process.Command{Args: args, Env: []string{
		"ANTHROPIC_BASE_URL=" + s.gateway.BaseURL(model.Anthropic),
		"CLAUDE_CONFIG_DIR=" + filepath.Join(s.Sandbox.getVisiblePath(s.Home), ".claude"), "CLAUDE_CODE_TMPDIR=" + s.Sandbox.getVisiblePath(s.Temp),
		"ANTHROPIC_DEFAULT_HAIKU_MODEL=" + route.Model, "CLAUDE_CODE_SUBAGENT_MODEL=" + route.Model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// The relay retries, and enforces the timeouts.
		"CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
		"API_TIMEOUT_MS=" + maxTimerMilliseconds, "CLAUDE_STREAM_IDLE_TIMEOUT_MS=" + maxTimerMilliseconds,
	}}
	if thinking, isRated := thinkingByDifficulty[s.Task.Difficulty]; isRated {
		command.Env = append(command.Env, "CLAUDE_CODE_EFFORT_LEVEL="+string(thinking))
	}
	if route.IsCloud {
		command.Env = append(command.Env, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1")
	}
	if route.Subscription {
		return passSubscriptionToken(command, s.providers.GetSubscriptionToken(), s.gateway.Token)
	}
	command.Env = append(command.Env, "ANTHROPIC_API_KEY="+s.gateway.Token)
	return command, nil
}

// tokenDescriptorScript moves the subscription's token from the environment to a pipe at descriptor 3, and executes its
// arguments in place of the shell.
const tokenDescriptorScript = `token=$CLAUDE_CODE_OAUTH_TOKEN; unset CLAUDE_CODE_OAUTH_TOKEN; exec "$@" 3<<END
$token
END`

// passSubscriptionToken has Claude Code read its own token from a pipe. In its environment, the commands that it runs
// could read the token from /proc. The gateway's token then needs a header of its own.
func passSubscriptionToken(command process.Command, subscriptionToken, gatewayToken string) (process.Command, error) {
	program, err := exec.LookPath(command.Args[0])
	if err != nil {
		return command, err
	}
	command.Args = slices.Concat([]string{"sh", "-c", tokenDescriptorScript, "sh", program}, command.Args[1:])
	command.Env = append(command.Env, model.SubscriptionVariable+"="+subscriptionToken, model.SubscriptionVariable+"_FILE_DESCRIPTOR=3",
		"ANTHROPIC_CUSTOM_HEADERS="+gateway.TokenHeader+": "+gatewayToken)
	return command, nil
}

// buildClaudeToolFlags returns the flags that enable tools, and those that allow them without a permission prompt.
func buildClaudeToolFlags(s *externalSession) []string {
	mcpTools := spec.ListAgentTools(spec.BuiltinAgent) // the two agents share only Muster's tools
	offered := slices.DeleteFunc(spec.ListAgentTools(spec.ClaudeAgent), func(tool string) bool { return slices.Contains(mcpTools, tool) || !s.Task.AllowsTool(tool) })
	args := []string{"--tools=" + strings.Join(offered, ","), "--allowedTools=mcp__" + gateway.ServerName}
	allowed := offered
	if len(s.Task.AllowedTools) > 0 {
		allowed = s.Task.AllowedTools
	}
	for _, rule := range allowed {
		args = append(args, "--allowedTools="+rule)
	}
	for _, rule := range s.Task.DisallowedTools {
		args = append(args, "--disallowedTools="+rule)
	}
	return args
}

func handleClaudeEvent(r *programRun, e gjson.Result) {
	switch e.Get("type").Str {
	case "system":
		if e.Get("subtype").Str == "init" {
			r.transcripts.setSession(e.Get("session_id").Str)
		}
	case "assistant", "user":
		for _, block := range e.Get("message.content").Array() {
			switch block.Get("type").Str {
			case "text":
				r.monitor.recordReplyText(block.Get("text").Str)
			case "tool_use":
				r.monitor.recordToolCall(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
			case "tool_result":
				r.monitor.recordToolResult(block.Get("tool_use_id").Str, extractText(block.Get("content")), block.Get("is_error").Bool())
			}
		}
	case "result":
		r.isDone = !e.Get("is_error").Bool()
		if !r.isDone {
			r.failure = cmp.Or(e.Get("result").Str, extractText(e.Get("errors")))
		}
	}
}
