package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/review"
	"github.com/muster/muster/shared/spec"
)

// maxVerdictFileBytes limits the file in which an ACP agent may give its verdict.
const maxVerdictFileBytes = 1 << 20

const (
	reviewWorkspaceNotice = "Your working directory does not contain the reviewed work: it has the repository from before the mission. " +
		"Only the tools of the MCP server muster show the files as they are now."
	verdictFileNotice = "If you have no tool %s, write its arguments as a JSON object to the file %s in your working directory instead: " +
		`{"verdict": %q or %q, "findings": ["..."]}. Change no other file.`
)

// SelectReviewModel returns the model that Muster itself can call to review the work of the agent name with modelName.
// It returns false if only that agent's program can reach a model, as with a Claude subscription or an ACP agent's own login.
func SelectReviewModel(name, modelName string, providers *model.Providers) (reviewModel string, found bool) {
	if name == spec.BuiltinAgent {
		return modelName, true
	}
	provider := spec.GetRequiredProvider(name)
	if provider == "" {
		_, err := providers.ResolveModel(modelName)
		return modelName, err == nil
	}
	routes, err := externalAgent{name, providers}.resolveRoutes(modelName, "")
	return provider + "/" + routes[provider].Model, err == nil && slices.Contains(providers.ListAvailable(), provider)
}

// NewProgramReviewer returns the reviewer that runs the agent program name, in a new session for each conversation.
// newInput returns the input of one session. Any edits to its workspace are discarded.
func NewProgramReviewer(name string, providers *model.Providers, newInput func() *AttemptInput) review.Reviewer {
	return func(ctx context.Context, conversation review.Conversation) (err error) {
		recorder := conversation.Verdict
		attempt := newInput()
		attempt.Messenger = nil
		attempt.Task.AllowedTools = []string{recorder.Name} // this disables the program's own tools
		attempt.reviewTools = append(slices.Clip(conversation.ReadTools), recorder.NewTool())
		prompt := joinParagraphs(conversation.Instructions, reviewWorkspaceNotice)
		// MCP over HTTP is optional in ACP. The name is random, so that the repository cannot contain the file.
		verdictFile := "review-" + rand.Text() + ".json"
		if _, isACP := spec.ParseACPCommand(name); isACP {
			prompt = joinParagraphs(prompt, fmt.Sprintf(verdictFileNotice, recorder.Name, verdictFile, recorder.Approve, recorder.Reject))
		}
		session, err := New(name, providers).Open(ctx, attempt)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, session.Close()) }()
		for _, text := range []string{joinParagraphs(prompt, conversation.Prompt), recorder.FormatReminder()} {
			if err := session.Send(ctx, text); err != nil {
				return err
			}
			if err := attempt.recordVerdictFile(verdictFile, recorder); err != nil || recorder.Get() != nil {
				return err
			}
		}
		return nil
	}
}

// recordVerdictFile passes the content of the workspace's file name, if it exists, to recorder.
func (attempt *AttemptInput) recordVerdictFile(name string, recorder *review.VerdictRecorder) error {
	files, err := openWorkspace(attempt.Dir)
	if err != nil {
		return err
	}
	defer files.Close()
	arguments, _ := files.ReadText(name, maxVerdictFileBytes) // an unreadable file is no verdict
	if arguments == "" {
		return nil
	}
	if err := recorder.Record([]byte(arguments)); err != nil {
		attempt.logEntry("error", name+": "+err.Error())
	}
	return nil
}
