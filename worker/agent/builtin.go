package agent

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

// thinkingByDifficulty has no entry for a task without a rating, for which an agent program keeps its own default.
var thinkingByDifficulty = map[spec.Difficulty]model.Thinking{
	spec.Easy: model.ThinkingLow, spec.Medium: model.ThinkingMedium, spec.Hard: model.ThinkingHigh,
}

// NewBuiltin returns the built-in agent.
func NewBuiltin(providers *model.Providers) Agent { return builtinAgent{providers} }

type builtinAgent struct{ providers *model.Providers }

type builtinSession struct {
	*toolloop.Loop
	files   *workspace
	attempt *AttemptInput
}

func (s builtinSession) Send(ctx context.Context, text string) error {
	err := s.Loop.Send(ctx, text)
	if err == nil && !s.WasEndedByTool() {
		s.attempt.recordFinalReply(s.GetFinalReply())
	}
	return err
}

func (s builtinSession) Close() error { return s.files.Close() }

func (b builtinAgent) Open(ctx context.Context, attempt *AttemptInput) (Session, error) {
	client, err := b.providers.NewClient(ctx, attempt.Model, attempt.Fallback, attempt.Account)
	if err != nil {
		return nil, err
	}
	files, err := attempt.openOwnWorkspace()
	if err != nil {
		return nil, err
	}
	contextLimit := computeContextLimit(client.InputLimit())
	guidance := attempt.newGuidanceReader(files, contextLimit)
	d := &toolloop.Loop{Client: client, Tools: attempt.buildTools(files, guidance), Log: attempt.Log, Redact: attempt.Redact, Save: attempt.saveConversation}
	d.Tools = fitToolsToWindow(d.Tools, client.InputLimit())
	d.Thinking = cmp.Or(thinkingByDifficulty[attempt.Task.Difficulty], model.ThinkingMedium)
	d.Conversation, err = attempt.loadConversation(files)
	if err == nil {
		d.PollMessages, err = attempt.newContextPoller(ctx, files, guidance, contextLimit)
	}
	if err != nil {
		_ = files.Close()
		return nil, err
	}
	return builtinSession{d, files, attempt}, nil
}

// newContextPoller returns the loop's PollMessages. It adds the declared files to the first prompt, in at most byteLimit
// bytes, and to each later one the guidance of the directories that the agent has reached since.
func (attempt *AttemptInput) newContextPoller(ctx context.Context, files *workspace, guidance *guidanceReader, byteLimit int) (func(context.Context) (string, error), error) {
	selection, err := attempt.selectDeclaredFiles(ctx, files, guidance)
	declaredGuidance := guidance.takePending()
	var firstContext string
	if len(attempt.SavedConversation) == 0 {
		firstContext = joinParagraphs(declaredGuidance, attempt.renderDeclaredFiles(files, selection, byteLimit-len(declaredGuidance)))
	}
	return func(ctx context.Context) (string, error) {
		text := cmp.Or(firstContext, guidance.takePending())
		firstContext = ""
		messages, err := attempt.pollMessages(ctx)
		return joinParagraphs(text, messages), err
	}, err
}

func (attempt *AttemptInput) buildTools(files *workspace, guidance *guidanceReader) []toolloop.Tool {
	builtinTools := attempt.filterPermittedTools(append(attempt.newFileTools(files, guidance), attempt.newBashTool()))
	return append(builtinTools, attempt.newSharedTools(attempt.Split, func() {})...)
}

func (attempt *AttemptInput) loadConversation(files *workspace) (c toolloop.Conversation, err error) {
	if len(attempt.SavedConversation) == 0 {
		c.System, err = renderTemplate("system.md", attempt.newMissionData(files))
		return c, err
	}
	if json.Unmarshal(attempt.SavedConversation, &c) != nil || len(c.Messages) == 0 {
		return c, job.Failf(job.CauseTaskFailed, "the saved conversation is not one of the built-in agent's")
	}
	return c, nil
}

func (attempt *AttemptInput) saveConversation(ctx context.Context, c toolloop.Conversation) error {
	if attempt.Save == nil {
		return nil
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return attempt.Save(ctx, data)
}
