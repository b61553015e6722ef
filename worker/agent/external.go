package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
)

// externalAgent is an agent that runs as a separate program. It runs in the sandbox and has no API key, so it can reach
// a model only through the gateway, whatever settings it reads.
type externalAgent struct {
	name      string
	providers *model.Providers
}

var errNoProvider = errors.New("an ACP agent's calls go through Muster, so set ANTHROPIC_API_KEY or OPENAI_API_KEY; " +
	"or, if it has a login of its own, set unmetered: true in the mission")

// resolveRoutes returns the route to each provider that the agent may call.
func (a externalAgent) resolveRoutes(name, fallback string) (map[string]model.Route, error) {
	provider := spec.GetRequiredProvider(a.name)
	if named, _, found := strings.Cut(name, "/"); found {
		provider = cmp.Or(provider, named)
	}
	if provider != "" {
		route, err := a.providers.ResolveRoute(provider, name, fallback, a.name == spec.ClaudeAgent)
		return map[string]model.Route{provider: route}, err
	}
	routes := map[string]model.Route{} // an ACP agent selects its own model
	for _, provider := range a.providers.ListAvailable() {
		route := model.Route{Provider: provider}
		if id, isSameProvider := strings.CutPrefix(fallback, provider+"/"); isSameProvider {
			route.Fallback = id
		}
		routes[provider] = route
	}
	if len(routes) == 0 {
		return nil, errNoProvider
	}
	return routes, nil
}

func (a externalAgent) Open(ctx context.Context, attempt *AttemptInput) (_ Session, err error) {
	command, isACP := spec.ParseACPCommand(a.name)
	s := &externalSession{AttemptInput: attempt, name: spec.GetProgramName(command), providers: a.providers}
	metered := !isACP || !attempt.Unmetered
	if metered {
		s.routes, err = a.resolveRoutes(attempt.Model, attempt.Fallback)
		if err != nil {
			return nil, job.Failf(job.CauseFatal, "%v", err)
		}
	}
	if attempt.plannerTools != nil {
		attempt.Task.AllowedTools = headlessPrograms[a.name].readTools
	}
	if isACP {
		s.driver = &acpDriver{externalSession: s, command: command, prompt: string(attempt.SavedConversation)}
	} else {
		program := headlessPrograms[a.name]
		s.transcripts, err = newTranscriptStore(attempt, program.transcriptDirectory)
		if err != nil {
			return nil, err
		}
		s.driver = &headlessDriver{externalSession: s, program: program}
	}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.monitor = newSessionMonitor(s, metered)
	s.tools = s.listMCPTools()
	if err := s.openGateway(); err != nil {
		s.driver.close()
		return nil, err
	}
	return s, nil
}
