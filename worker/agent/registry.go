package agent

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
)

// New returns the agent called name, in the syntax of a mission file.
func New(name string, providers *model.Providers) Agent {
	if name == spec.BuiltinAgent {
		return NewBuiltin(providers)
	}
	return externalAgent{name, providers}
}

var npmPackages = map[string]string{spec.ClaudeAgent: "@anthropic-ai/claude-code", spec.CodexAgent: "@openai/codex"}

// CheckAvailable returns an error if this machine lacks the program or the credential to run the agent name with
// modelName.
func CheckAvailable(name, modelName string, providers *model.Providers) error {
	if name == spec.BuiltinAgent {
		_, err := providers.ResolveModel(modelName)
		return err
	}
	command, isACP := spec.ParseACPCommand(name)
	program := spec.GetProgramName(command)
	if _, err := exec.LookPath(program); err != nil {
		if isACP {
			return fmt.Errorf("the ACP agent's program %q is not on PATH: install it, or correct the command in agent", program)
		}
		return fmt.Errorf("the agent %s is not on PATH; install it with: npm install -g %s", name, npmPackages[name])
	}
	// An ACP agent may be unmetered, and then needs no provider.
	if _, err := (externalAgent{name, providers}).resolveRoutes(modelName, ""); err != nil && !errors.Is(err, errNoProvider) {
		return fmt.Errorf("the agent %s: %w", name, err)
	}
	return nil
}

// defaultACPPrograms are the programs that a worker always looks for: ACP agents and their common launchers.
var defaultACPPrograms = []string{"opencode", "gemini", "goose", "qwen", "claude-agent-acp", "codex-acp", "npx", "uvx"}

// ListWorkerClasses returns the attempt and plan classes for which this machine has an agent and a provider. acp names
// additional ACP programs to look for.
func ListWorkerClasses(providers *model.Providers, acp []string) []job.WorkerClass {
	classes := job.AgentClasses(job.KindAttempt, spec.BuiltinAgent, providers.ListAvailable())
	for _, name := range []string{spec.ClaudeAgent, spec.CodexAgent} {
		if CheckAvailable(name, spec.AutoModel, providers) == nil {
			agentProviders := []string{spec.GetRequiredProvider(name)}
			classes = slices.Concat(classes, job.AgentClasses(job.KindAttempt, name, agentProviders), job.AgentClasses(job.KindPlan, name, agentProviders))
		}
	}
	for _, program := range slices.Concat(defaultACPPrograms, acp) {
		if name := "acp:" + program; CheckAvailable(name, spec.AutoModel, providers) == nil {
			classes = append(classes, job.AgentClass(job.KindAttempt, name, spec.AutoModel))
			classes = append(classes, job.AgentClasses(job.KindAttempt, name, providers.ListAvailable())...)
		}
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}
