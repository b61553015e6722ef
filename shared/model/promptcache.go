package model

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
)

// The tools and the system prompt are a prefix that all agents of a mission share. A provider caches it only once a
// response has begun, so first calls that are sent together would each pay to write it. One of them goes first, and the
// others wait for the start of its response.

// PrefixLocker is implemented by an Account whose calls are ordered with those of other jobs.
type PrefixLocker interface {
	// LockPrefix blocks, for a bounded time, while another call writes the prefix key to the provider's cache. The caller
	// calls unlock when its response begins or its call fails. Only the first call of unlock has an effect.
	LockPrefix(ctx context.Context, key string) (unlock func(isCached bool))
}

// LockPrefix calls the LockPrefix of account, if it has one and key is not empty.
func LockPrefix(ctx context.Context, account Account, key string) (unlock func(isCached bool)) {
	if locker, ok := account.(PrefixLocker); ok && key != "" {
		return locker.LockPrefix(ctx, key)
	}
	return func(bool) {}
}

// The patterns of the model ids that differ from the usual minimum of 1,024 tokens for a cached prefix, after
// platform.claude.com/docs/en/build-with-claude/prompt-caching.
var (
	longMinimumModels  = regexp.MustCompile(`claude-(haiku-4.5|opus-4.[56])`)
	shortMinimumModels = regexp.MustCompile(`claude-\w+-[5-9]`)
)

// mayCache reports whether a prefix of byteCount bytes can reach the minimum length that the model id caches.
func mayCache(id string, byteCount int) bool {
	const minBytesPerToken = 3
	minTokens := 1024
	if longMinimumModels.MatchString(id) {
		minTokens = 4096
	} else if shortMinimumModels.MatchString(id) {
		minTokens = 512
	}
	return byteCount >= minTokens*minBytesPerToken
}

func hashPrefix(prefix string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(prefix))) }

// getPrefixKey identifies the cache entry of the request's tools and system prompt. It returns "" for a prefix that is
// too short to be cached, and for a later turn, which reads its own conversation's entry.
func (request *boundedRequest) getPrefixKey() string {
	body := gjson.ParseBytes(request.body)
	messages := body.Get("[messages,input]|0").Array()
	prefix := body.Get("[tools,system,instructions,prompt_cache_key,thinking,output_config,reasoning,reasoning_effort]").Raw
	for _, message := range messages {
		if role := message.Get("role").Str; role == "" || role == string(Assistant) {
			return ""
		}
	}
	if len(messages) > 0 && messages[0].Get("role").Str != string(User) {
		prefix += messages[0].Raw
	}
	if !mayCache(request.model.ID, len(prefix)) {
		return ""
	}
	return hashPrefix(request.model.Name() + prefix)
}

// getCacheKey returns OpenAI's prompt_cache_key, which routes requests to the server that has their prefix cached. It is
// the same for all conversations that have the same tools and system prompt.
func (req Request) getCacheKey() string {
	parts := []string{req.System}
	for _, tool := range req.Tools {
		parts = append(parts, tool.Name)
	}
	return hashPrefix(strings.Join(parts, "\n"))
}

// breakpointModels matches GPT-5.6 and later. They cache only at the last message and at explicit breakpoints, so without
// one, conversations do not share their prefix. Earlier models reject the field.
var breakpointModels = regexp.MustCompile(`^gpt-(5\.([6-9]|\d\d)|[6-9])`)

// setResponsesSystem starts params with the system prompt. A breakpoint needs a message, since instructions is a string.
func setResponsesSystem(params *responses.ResponseNewParams, m Model, system string) {
	if system == "" || !breakpointModels.MatchString(m.ID) {
		params.Instructions = openai.String(system)
		return
	}
	text := &responses.ResponseInputTextParam{Text: system, PromptCacheBreakpoint: responses.NewResponseInputTextPromptCacheBreakpointParam()}
	content := responses.ResponseInputMessageContentListParam{{OfInputText: text}}
	params.Input.OfInputItemList = responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleDeveloper)}
}
