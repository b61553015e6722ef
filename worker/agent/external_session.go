package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/worker/gateway"
)

// driver implements the protocol of one kind of program.
type driver interface {
	// sendPrompt sends text, and runs until the program stops. The error is a *job.Failure if the program failed.
	sendPrompt(ctx context.Context, text string) error
	// saveCheckpoint saves the progress that precedes request, since request may be rejected or never answered.
	saveCheckpoint(ctx context.Context, request []byte)
	// endTurn makes sendPrompt return while the program waits for a model request. It returns when requestCtx has ended.
	endTurn(requestCtx context.Context)
	close()
}

// externalSession is a Session with an external agent.
type externalSession struct {
	*AttemptInput
	name        string
	routes      map[string]model.Route
	providers   *model.Providers
	gateway     *gateway.Gateway
	tools       []toolloop.Tool
	monitor     *sessionMonitor
	transcripts *transcriptStore
	driver      driver

	// ctx is canceled, with a cause, when the agent must stop.
	ctx  context.Context
	stop context.CancelCauseFunc
}

func (s *externalSession) openGateway() error {
	config := gateway.Config{Relays: map[string]http.RoundTripper{}, Tools: s.tools, Stop: s.stop, BeforeRequest: s.beforeRequest, Redact: s.Redact}
	for provider, route := range s.routes {
		route.OnRefusal = s.stop
		config.Relays[provider] = throttledRelay{s.providers.NewRelay(route, s.monitor), s}
	}
	listener, err := s.Sandbox.openListener()
	if err != nil {
		return fmt.Errorf("open the gateway: %w", err)
	}
	s.gateway = gateway.Open(s.ctx, listener, config)
	if s.AddSecrets != nil {
		s.AddSecrets(s.gateway.Token)
	}
	return nil
}

// beforeRequest runs between two turns. It saves the progress, ends the turn after a finish call, ends the attempt if a
// question is pending, and inserts new messages into request.
func (s *externalSession) beforeRequest(ctx context.Context, request []byte) ([]byte, error) {
	isFinished := s.acceptFinish(ctx, request)
	if isFinished {
		s.waitForOpenCalls(ctx)
	}
	if s.Save != nil && s.monitor.getStatus().hasReplied {
		s.driver.saveCheckpoint(ctx, request)
	}
	if isFinished {
		s.driver.endTurn(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	request, err := s.injectMessages(ctx, request)
	if err != nil {
		s.waitForOpenCalls(ctx)
	}
	return request, err
}

// waitForOpenCalls must precede the end of the job, because a model call that is still open then is charged its whole
// reservation.
func (s *externalSession) waitForOpenCalls(ctx context.Context) {
	waitUntil(ctx, func() bool { return s.monitor.getStatus().inFlightCount == 0 })
}

// listMCPTools returns the tools that the gateway serves to the agent over MCP.
func (s *externalSession) listMCPTools() []toolloop.Tool {
	if s.reviewTools != nil {
		return s.reviewTools
	}
	if s.plannerTools != nil {
		return s.plannerTools
	}
	split := func(ctx context.Context, subtasks []json.RawMessage) error {
		s.waitForOpenCalls(ctx) // a tool can start while its reply still streams
		return s.Split(ctx, subtasks)
	}
	return s.newSharedTools(split, func() { s.monitor.setFinishState(finishCalled) })
}

// maxRestarts is how many consecutive times the program is restarted after a provider error before the attempt fails.
const maxRestarts = 12

const resumePrompt = "You were interrupted, and your edits are in place. Go on from where you were; a command that had no result may have to be run again."

// Send runs until the agent has stopped and its inbox is empty.
func (s *externalSession) Send(ctx context.Context, text string) error {
	stopped := s.transcripts != nil && s.transcripts.isFinished()
	for {
		newMessages, err := s.pollMessages(ctx)
		if err != nil && s.transcripts == nil && s.Save != nil {
			s.driver.saveCheckpoint(ctx, nil) // an unmetered agent never triggers beforeRequest
		}
		text = joinParagraphs(text, newMessages)
		if err != nil || stopped && text == "" {
			return err
		}
		if err := s.retryWhileUnavailable(text); err != nil {
			return err
		}
		stopped = true
		text = ""
	}
}

// retryWhileUnavailable sends text, and resumes an agent that stops because of a provider outage. It needs no delay
// between attempts, because the relay waits for the provider.
func (s *externalSession) retryWhileUnavailable(text string) error {
	for {
		err := s.runTurn(cmp.Or(text, resumePrompt))
		status := s.monitor.getStatus()
		switch {
		case s.ctx.Err() != nil:
			return context.Cause(s.ctx)
		case err == nil && (status.providerError == "" || status.providerError == interruptedReplyReason):
			return s.monitor.checkMetered()
		case status.providerError == "":
			return err
		case status.restartCount == maxRestarts:
			return job.Failf(job.CauseOutage, "%s; %s was restarted %d times", status.providerError, s.name, maxRestarts)
		}
		s.logEntry("error", status.providerError)
		s.monitor.recordRestart()
		if status.hasReplied {
			text = ""
		}
	}
}

func (s *externalSession) runTurn(text string) error {
	s.logEntry("user", text)
	if err := s.Capacity.AcquirePermit(s.ctx); err != nil { // the wait must not count toward idleTimeout
		return err
	}
	stopIdleTimer := s.monitor.startIdleTimer()
	defer stopIdleTimer()
	return s.driver.sendPrompt(s.ctx, text)
}

func (s *externalSession) Close() error {
	s.stop(nil)
	err := s.gateway.Close()
	s.driver.close()
	return err
}

// newProgramFailure returns the failure of a program that did not finish. output is the tail of its standard error.
func (s *externalSession) newProgramFailure(reason, output string) error {
	if output != "" {
		s.logEntry("standard error", output)
	}
	return &job.Failure{Cause: job.CauseTaskFailed, Reason: fmt.Sprintf("%s failed: %s", s.name, reason), Detail: output}
}

// renderFirstPrompt extends text, the first prompt, with the workspace's path, the mission and the guidance files. It
// has no declared files, since a program reads a file itself before it edits it.
func (s *externalSession) renderFirstPrompt(text string) (string, error) {
	if s.plannerTools != nil || s.reviewTools != nil {
		return text, nil
	}
	files, err := openWorkspace(s.Dir)
	if err != nil {
		return "", err
	}
	defer files.Close()
	mission, err := renderTemplate("mission.md", s.newMissionData(files))
	if err != nil {
		return "", err
	}
	guidance := s.newGuidanceReader(files, maxGuidanceBytes)
	if _, err := s.selectDeclaredFiles(s.ctx, files, guidance); err != nil {
		return "", err
	}
	return renderTemplate("outside.md", struct{ Task, Mission, Where string }{joinParagraphs(text, guidance.takePending()), mission, s.describeDirectories()})
}
