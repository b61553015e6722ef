package model

import (
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/muster/muster/shared/model/catalog"
)

// Thinking is how much a model reasons before it replies. It must stay the same within a conversation, because a change
// invalidates the provider's prompt cache.
type Thinking string

// The thinking levels. Their values are the providers' names for effort.
const (
	// ThinkingDefault leaves the level to the provider. Current models then think, and older ones do not.
	ThinkingDefault Thinking = ""
	// ThinkingLow is for mechanical tasks. It does not enable thinking on a model that needs a token budget for it.
	ThinkingLow    Thinking = "low"
	ThinkingMedium Thinking = "medium"
	// ThinkingHigh is for planners, reviewers and difficult tasks.
	ThinkingHigh Thinking = "high"
)

// thinkingBudgets are in tokens, for the models that take no effort level.
var thinkingBudgets = map[Thinking]int64{ThinkingMedium: 4096, ThinkingHigh: 16_000}

func (level Thinking) applyToMessages(m Model, params *anthropic.MessageNewParams) {
	budget := min(thinkingBudgets[level], m.MaxOutput/2)
	switch {
	case m.thinking == catalog.Adaptive && level != ThinkingDefault:
		params.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
		params.OutputConfig.Effort = anthropic.OutputConfigEffort(level)
	case m.thinking == catalog.Budget && budget >= minOutputTokens:
		params.Thinking.OfEnabled = &anthropic.ThinkingConfigEnabledParam{BudgetTokens: budget}
	}
}

func (level Thinking) applyToResponses(m Model, params *responses.ResponseNewParams) {
	if m.thinking != catalog.None {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if m.thinking == catalog.Effort {
		params.Reasoning.Effort = openai.ReasoningEffort(level)
	}
}

// applyToChat sets no level for Claude behind a gateway other than OpenRouter, because the format has no standard
// field in which its thinking blocks could be sent back.
func (level Thinking) applyToChat(m Model, params *openai.ChatCompletionNewParams) {
	switch {
	case level == ThinkingDefault, m.thinking == catalog.None:
	case m.isRouted:
		params.SetExtraFields(map[string]any{"reasoning": map[string]Thinking{"effort": level}})
	case m.thinking == catalog.Effort:
		params.ReasoningEffort = openai.ReasoningEffort(level)
	}
}
