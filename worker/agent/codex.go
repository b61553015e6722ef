package agent

import (
	"cmp"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/worker/gateway"
	"github.com/muster/muster/worker/process"
)

func buildCodexCommand(s *externalSession, session string) (process.Command, error) {
	directory := s.Sandbox.getVisiblePath(s.Dir)
	config, err := renderTemplate("codex.toml", struct {
		Dir, Models, Server, Tools, TokenVariable, MaxTimerMilliseconds string
		Shell, Images                                                   bool
		Thinking                                                        model.Thinking
	}{
		directory, s.gateway.BaseURL(model.OpenAI) + "/v1", gateway.ServerName, s.gateway.ToolsURL(), tokenVariable, maxTimerMilliseconds,
		s.Task.AllowsTool("shell"), s.Task.AllowsTool("view_image"), thinkingByDifficulty[s.Task.Difficulty],
	})
	if err != nil {
		return process.Command{}, err
	}
	// Without --cd, a resumed session uses its original working directory.
	args := []string{"codex", "exec", "--json", "--cd=" + directory, "--skip-git-repo-check", "--model=" + s.routes[model.OpenAI].Model}
	if session != "" {
		args = append(args, "resume", session)
	}
	command := process.Command{Args: append(args, "-"), Env: []string{"CODEX_HOME=" + filepath.Join(s.Sandbox.getVisiblePath(s.Home), ".codex")}}
	return command, s.transcripts.home.writeFile(".codex/config.toml", config, 0o644)
}

func handleCodexEvent(r *programRun, e gjson.Result) {
	item := e.Get("item")
	switch kind := e.Get("type").Str; kind {
	case "thread.started":
		r.transcripts.setSession(e.Get("thread_id").Str)
	case "turn.completed":
		r.isDone = true
	case "turn.failed":
		r.failure = e.Get("error.message").Str
	case "item.started", "item.completed":
		handleCodexItem(r, item, kind == "item.completed")
	}
}

func handleCodexItem(r *programRun, item gjson.Result, completed bool) {
	var name, input string
	switch item.Get("type").Str {
	case "agent_message":
		r.monitor.recordReplyText(item.Get("text").Str)
	case "error":
		r.logEntry("warning", item.Get("message").Str)
	case "command_execution":
		name = "shell"
		input = item.Get("command").Str
	case "file_change":
		// The event omits the patch, so its id keeps two edits of one file from being counted as a repeat.
		name = "apply_patch"
		input = item.Get("id").Str + " " + item.Get("changes").Raw
	case "mcp_tool_call":
		name = item.Get("tool").Str
		input = item.Get("arguments").Raw
	}
	id := item.Get("id").Str
	status := item.Get("status").Str
	switch {
	case name == "":
	case completed:
		output := cmp.Or(item.Get("aggregated_output").Str, extractText(item.Get("result.content")), item.Get("error.message").Str, status)
		r.monitor.recordToolResult(id, output, status != "completed")
	default:
		r.monitor.recordToolCall(id, name, input)
	}
}
