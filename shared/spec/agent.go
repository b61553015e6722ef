package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// SplitTool is the name of the tool that replaces a task by subtasks.
const SplitTool = "split_task"

// FinishTool is the name of the tool with which an agent reports its outcome. Every agent has it.
const FinishTool = "finish"

// musterTools are the tools that Muster provides to every agent.
var musterTools = []string{SplitTool, "send_message", "ask_human", "record_lesson", FinishTool}

// agentTools maps each agent to the valid entries of allowed_tools and disallowed_tools.
var agentTools = map[string][]string{
	BuiltinAgent: append([]string{"read_file", "list_files", "search", "edit_file", "write_file", "bash"}, musterTools...),
	ClaudeAgent:  append([]string{"Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Bash", "WebFetch", "Agent"}, musterTools...),
	CodexAgent:   append([]string{"shell", "apply_patch", "view_image"}, musterTools...),
}

// ListAgentTools returns the tool names of agent, or nil for an ACP agent, whose tools are unknown.
func ListAgentTools(agent string) []string { return slices.Clone(agentTools[agent]) }

// GetRequiredProvider returns the only provider that agent supports, or "" if it supports all.
func GetRequiredProvider(agent string) string {
	return map[string]string{ClaudeAgent: "anthropic", CodexAgent: "openai"}[agent]
}

// ParseACPCommand returns the shell command of an agent of the form acp:COMMAND.
func ParseACPCommand(agent string) (command string, isACP bool) {
	return strings.CutPrefix(agent, "acp:")
}

// GetProgramName returns the first word of command.
func GetProgramName(command string) string {
	for word := range strings.FieldsSeq(command) {
		return word
	}
	return ""
}

// AllowsTool reports whether allowed_tools and disallowed_tools permit tool. A rule such as Bash(git *) counts as
// permitting it.
func (t *Task) AllowsTool(tool string) bool {
	allows := func(entry string) bool { return entry == tool || strings.HasPrefix(entry, tool+"(") }
	return (len(t.AllowedTools) == 0 || slices.ContainsFunc(t.AllowedTools, allows)) && !slices.Contains(t.DisallowedTools, tool)
}

// CheckAgents returns an error for each setting that the agent of one of tasks does not support.
func CheckAgents(s Settings, tasks []Task) error {
	r := &ErrorList{}
	for i := range tasks {
		s.CheckAgent(&tasks[i], func(_, message string) { r.Add(ValidationError{Message: message}) })
	}
	return r.Err()
}

// CheckAgent calls report for each setting that the task's agent does not support.
func (s Settings) CheckAgent(t *Task, report func(key, message string)) {
	if !t.UsesModel() {
		return
	}
	reportf := func(key, format string, args ...any) { report(key, key+": "+fmt.Sprintf(format, args...)) }
	agent := cmp.Or(t.Agent, s.Agent, BuiltinAgent)
	model := cmp.Or(t.Model, s.Model, AutoModel)
	provider := parseProvider(model)
	fallback := parseProvider(s.FallbackModel)
	if required := GetRequiredProvider(agent); required != "" && cmp.Or(provider, required) != required {
		reportf("model", "the agent %s calls only %s models, and %s is not one", agent, required, QuoteText(model))
	}
	if primary := cmp.Or(GetRequiredProvider(agent), provider); agent != BuiltinAgent && primary != "" && cmp.Or(fallback, primary) != primary {
		reportf("fallback_model", "only the built-in agent can change providers within a conversation; give %s an %s model", QuoteText(agent), primary)
	}
	if _, isACP := ParseACPCommand(agent); isACP {
		s.checkACP(t, model, reportf)
	} else {
		t.checkTools(agent, reportf)
	}
}

func parseProvider(model string) string {
	if provider, _, named := strings.Cut(model, "/"); named {
		return provider
	}
	return ""
}

type keyErrorReporter func(key, format string, args ...any)

func (t *Task) toolLists() map[string][]string {
	return map[string][]string{"allowed_tools": t.AllowedTools, "disallowed_tools": t.DisallowedTools}
}

// claudeRulePattern matches Claude Code's syntax for restricting a tool, as in Bash(git *).
var claudeRulePattern = regexp.MustCompile(`^(Read|Edit|Bash|WebFetch|Agent)\(\PC+\)$`)

func (t *Task) checkTools(agent string, reportf keyErrorReporter) {
	for key, names := range t.toolLists() {
		for _, name := range names {
			if !slices.Contains(agentTools[agent], name) && (agent != ClaudeAgent || !claudeRulePattern.MatchString(name)) {
				reportf(key, "the agent %s has no tool %s; it has %s", agent, QuoteText(name), strings.Join(agentTools[agent], ", "))
			}
		}
	}
	if slices.Contains(t.DisallowedTools, FinishTool) {
		reportf("disallowed_tools", "every agent needs %s to report its outcome; remove it from the list", FinishTool)
	}
	if agent == CodexAgent && !t.AllowsTool("apply_patch") {
		reportf("allowed_tools", "codex cannot be run without apply_patch; allow it")
	}
}

// modelCredentialPattern matches the variables with which an agent could call a model without Muster's gateway.
var modelCredentialPattern = regexp.MustCompile(`(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|CREDENTIALS?|AUTH|PASSWORD)(_|$)|^(ANTHROPIC|OPENAI)_BASE_URL$`)

func (s Settings) checkACP(t *Task, model string, reportf keyErrorReporter) {
	for key, names := range t.toolLists() {
		if len(names) > 0 {
			reportf(key, "ACP cannot restrict an agent's tools; use the agent's own flags in its command")
		}
	}
	if s.Unmetered {
		if model != AutoModel || s.FallbackModel != "" || t.Budget != (Budget{}) {
			reportf("unmetered", "an unmetered agent's calls bypass Muster, so it cannot apply a model, a fallback_model or a task's budget")
		}
		return
	}
	for _, entry := range s.Env {
		if name, _, _ := strings.Cut(entry, "="); modelCredentialPattern.MatchString(name) {
			reportf("env", "with %s an ACP agent could call a model outside the budget; remove it, or set unmetered: true", name)
		}
	}
}
