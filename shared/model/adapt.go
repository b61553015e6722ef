package model

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

var (
	staleReasoningPattern = regexp.MustCompile("(?i)invalid `?signature`? in `?thinking|invalid_encrypted_content|encrypted content .* could not be")
	noThinkingPattern     = regexp.MustCompile(`(?i)(reasoning.effort|encrypted content|thinking|output_config|\beffort\b).*(not (supported|permitted)|unsupported)|` +
		`(unsupported|unrecognized|unknown|not support).*(reasoning|thinking|effort)`)
	// requestSettingsPattern matches the rejection of a part of the request that is the same for every task.
	requestSettingsPattern = regexp.MustCompile(`(?i)unsupported.(parameter|value)|(unrecognized|unknown).(request argument|parameter|name)|` +
		`extra inputs are not permitted|anthropic-(beta|version)|max_tokens: \d+ >|max_tokens is too large`)
)

// adaptToRejection changes how the model is called, or removes stale reasoning from req, if rejection asks for that.
// m and format are those of the rejected call. It reports whether the call should be sent again.
func (state *modelState) adaptToRejection(rejection *RejectionError, m Model, format apiFormat, req Request) bool {
	hasNativeReply := slices.ContainsFunc(req.Messages, func(message Message) bool { return message.Native != nil })
	switch {
	case format == chatFormat && bytes.Contains(rejection.Body, []byte(responsesFormat)): // a proxy for OpenAI forwards this advice
		state.needsResponses.Store(true)
	case hasNativeReply && staleReasoningPattern.Match(rejection.Body):
		// Reasoning is bound to the account, the tools and the messages before it, and a resumed job may differ in those.
		for i := range req.Messages {
			req.Messages[i].Native = nil
		}
	case m.thinking != catalog.None && noThinkingPattern.Match(rejection.Body):
		state.lacksThinking.Store(true)
	default:
		return false
	}
	return true
}

// needsCompletionTokens reports whether err rejects request for its max_tokens field, as reasoning models do. Under a
// deployment's name or a gateway's alias, only that reveals such a model.
func (request *boundedRequest) needsCompletionTokens(err error) bool {
	rejection, isRejected := errors.AsType[*RejectionError](err)
	return isRejected && !rejection.TooLong && request.format == chatFormat && slices.Contains(request.limitKeys, legacyLimitKey) &&
		bytes.Contains(rejection.Body, []byte(completionLimitKey))
}

// commonRejectionTasks is how many tasks must get the same rejection before it is taken to apply to all.
const commonRejectionTasks = 3

// rejectionCounter detects a rejection that every task would get, in words that no pattern knows.
type rejectionCounter struct {
	mu sync.Mutex
	// taskIDs maps a mission and a reason to the tasks that were rejected for it since the model last replied.
	taskIDs map[rejectionKey][]string
	// repliedMissionID is the mission to which the model last replied.
	repliedMissionID string
}

type rejectionKey struct{ missionID, reason string }

func (c *rejectionCounter) recordReply(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taskIDs = nil
	c.repliedMissionID = job.GetAssignment(ctx).MissionID
}

// escalateIfCommon makes rejection fatal if it concerns the request's settings, or if several tasks have got it and the
// model has not replied to any.
func (c *rejectionCounter) escalateIfCommon(ctx context.Context, rejection *RejectionError) {
	if rejection.Failure.Cause != job.CauseTaskFailed || rejection.TooLong || len(rejection.Body) == 0 {
		return
	}
	if requestSettingsPattern.Match(rejection.Body) || c.countTasks(job.GetAssignment(ctx), rejection.Failure.Reason) >= commonRejectionTasks {
		rejection.Failure.Cause = job.CauseFatal
	}
}

func (c *rejectionCounter) countTasks(assignment *job.Assignment, reason string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	input := assignment.TaskInput()
	if input == nil || assignment.MissionID == c.repliedMissionID {
		return 0
	}
	if c.taskIDs == nil {
		c.taskIDs = map[rejectionKey][]string{}
	}
	key := rejectionKey{assignment.MissionID, reason}
	if !slices.Contains(c.taskIDs[key], input.Task.ID) {
		c.taskIDs[key] = append(c.taskIDs[key], input.Task.ID)
	}
	return len(c.taskIDs[key])
}
