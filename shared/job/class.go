package job

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/muster/muster/shared/spec"
)

// WorkerClass is the capability that a worker needs for a job. The wire protocol and the API call it a lane.
type WorkerClass string

// The classes of jobs that use no agent.
const (
	GateClass    WorkerClass = "gate"
	CommandClass WorkerClass = "command"
)

// AgentClass returns the class of the attempts, plans or reviews that use agent and model.
func AgentClass(kind Kind, agent, model string) WorkerClass {
	program := agent
	if command, isACP := spec.ParseACPCommand(agent); isACP {
		// A class is part of a NATS subject, and a program name can contain any character.
		program = fmt.Sprintf("acp-%.6x", sha256.Sum256([]byte(spec.GetProgramName(command))))
	}
	provider, _, _ := strings.Cut(model, "/")
	return WorkerClass(string(kind) + "-" + program + "-" + provider)
}

// AgentClasses returns the classes that agent can serve with providers.
func AgentClasses(kind Kind, agent string, providers []string) []WorkerClass {
	var classes []WorkerClass
	for _, provider := range providers {
		classes = append(classes, AgentClass(kind, agent, provider))
	}
	if len(classes) > 0 {
		classes = append(classes, AgentClass(kind, agent, spec.AutoModel))
	}
	return classes
}
