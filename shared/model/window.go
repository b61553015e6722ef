package model

import (
	"net/http"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// windowAdvice names the settings of the common local servers.
const windowAdvice = "raise the server's context window to 32,768 tokens or more " +
	"(OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM)"

// fitToWindow lowers the output limit to what a server's context window has left after the input. If too little is
// left, and the server would drop the oldest messages, which hold the task, it rejects the request as too long.
func (request *boundedRequest) fitToWindow() *RejectionError {
	m := request.model
	if !m.hasServerWindow {
		return nil
	}
	inputTokens := estimateJSONTokens(gjson.ParseBytes(request.body))
	remainingTokens := m.ContextWindow - inputTokens
	minOutput := min(m.ContextWindow/8, minOutputTokens)
	if remainingTokens < minOutput && m.mayDropInput {
		return &RejectionError{Status: http.StatusBadRequest, TooLong: true, Failure: job.Failf(job.CauseTaskFailed,
			"prompt is too long: about %d tokens and a reply exceed the context window of %q, which is %d tokens", inputTokens, m.Name(), m.ContextWindow)}
	}
	request.outputLimit = min(request.outputLimit, max(remainingTokens, minOutput))
	return nil
}

// explainSmallWindow adds advice to the rejection of a conversation's first request as too long. It makes the failure
// fatal if the instructions and tools, which every task has, take more than half of the window.
func (r *RejectionError) explainSmallWindow(m Model, req Request) {
	if !r.TooLong || !m.hasServerWindow || len(req.Messages) > 1 {
		return
	}
	fixedTokens := estimateTokens(req.System)
	for _, tool := range req.Tools {
		fixedTokens += estimateTokens(tool.Description) + estimateJSONTokens(gjson.ParseBytes(tool.Schema))
	}
	r.Failure.Reason += "; " + windowAdvice
	if fixedTokens > m.ContextWindow/2 {
		r.Failure.Cause = job.CauseFatal
	}
}

// estimateJSONTokens estimates the tokens of value once a chat template has rendered it.
func estimateJSONTokens(value gjson.Result) int64 {
	const delimiterTokens = 1
	if value.Type != gjson.JSON {
		return estimateTokens(value.String()) + delimiterTokens
	}
	tokens := int64(delimiterTokens)
	for key, member := range value.ForEach {
		tokens += estimateTokens(key.Str) + estimateJSONTokens(member)
	}
	return tokens
}

// estimateTokens is meant to be too high for prose and code. A ratio of bytes to tokens is not, because tokenizers give
// digits and most punctuation a token each.
func estimateTokens(text string) (tokens int64) {
	const charactersPerToken = 4
	var previous rune
	runLength := 0
	for _, r := range text {
		continuesRun := unicode.IsLower(r) && unicode.IsLetter(previous) || r == previous && !unicode.IsDigit(r)
		if !continuesRun {
			runLength = 0
		}
		switch {
		case r >= utf8.RuneSelf:
			tokens += int64(utf8.RuneLen(r)) - 1
		case r == ' ':
			if runLength%charactersPerToken == 1 { // a single space is part of the next word's token
				tokens++
			}
		case runLength%charactersPerToken == 0:
			tokens++
		}
		runLength++
		previous = r
	}
	return tokens
}
