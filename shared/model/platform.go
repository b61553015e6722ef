package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/muster/muster/shared/model/catalog"
)

// platform is a service through which a provider's API format is reached.
type platform struct {
	name string
	// vendor makes the models of the platform, unless a model's id names another. It is empty if there are many.
	vendor catalog.Vendor
	// smallModel and largeModel are the models of auto.
	smallModel, largeModel string
}

const (
	smallClaude = "claude-haiku-5-5"
	largeClaude = "claude-sonnet-5-6"
	smallGPT    = "gpt-6-luna"
	largeGPT    = "gpt-6.2-sol"
)

var (
	anthropicAPI        = &platform{"Anthropic", catalog.Anthropic, smallClaude, largeClaude}
	amazonBedrock       = &platform{"Amazon Bedrock", catalog.Anthropic, smallClaude, largeClaude}
	vertexAI            = &platform{"Vertex AI", catalog.Anthropic, smallClaude, largeClaude}
	microsoftFoundry    = &platform{"Microsoft Foundry", catalog.Anthropic, smallClaude, largeClaude}
	anthropicCompatible = &platform{"an Anthropic-compatible server", "", smallClaude, largeClaude}

	openAIAPI        = &platform{"OpenAI", catalog.OpenAI, smallGPT, largeGPT}
	azureOpenAI      = &platform{"Azure OpenAI", catalog.OpenAI, smallGPT, largeGPT}
	geminiAPI        = &platform{"Gemini", catalog.Google, "gemini-3.5-flash-lite", "gemini-4-hydrogen"}
	openRouter       = &platform{"OpenRouter", "", "anthropic/claude-haiku-5.5", "anthropic/claude-sonnet-5.6"}
	openAICompatible = &platform{"an OpenAI-compatible server", "", smallGPT, largeGPT}
)

// platformDomains identifies the platform of a base URL by its provider and its domain.
var platformDomains = map[string]map[string]*platform{
	Anthropic: {"api.anthropic.com": anthropicAPI, "services.ai.azure.com": microsoftFoundry},
	OpenAI: {
		"api.openai.com": openAIAPI, "openrouter.ai": openRouter, "generativelanguage.googleapis.com": geminiAPI,
		"openai.azure.com": azureOpenAI, "cognitiveservices.azure.com": azureOpenAI, "services.ai.azure.com": azureOpenAI,
	},
}

var officialURLs = map[string]string{Anthropic: "https://api.anthropic.com", OpenAI: "https://api.openai.com/v1"}

// environment returns the value of a variable.
type environment func(string) string

func (env environment) get(name string) string { return strings.TrimSpace(env(name)) }

func (env environment) isEnabled(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env.get(name)))
}

// newAnthropicHost reads the variables that Anthropic's SDK and Claude Code read.
func newAnthropicHost(env environment) *host {
	h := &host{provider: Anthropic, headers: http.Header{}}
	switch {
	case env.isEnabled("CLAUDE_CODE_USE_BEDROCK"):
		h.configureBedrock(env)
	case env.isEnabled("CLAUDE_CODE_USE_VERTEX"):
		h.configureVertex(env)
	case env.isEnabled("CLAUDE_CODE_USE_FOUNDRY"):
		h.configureFoundry(env)
	default:
		h.configureAnthropicAPI(env)
	}
	h.addCustomHeaders(env, "ANTHROPIC_CUSTOM_HEADERS")
	isAuthenticatedByHeader := h.platform == anthropicCompatible && len(h.listHeaderSecrets()) > 0
	if h.key == "" && h.cloud == nil && !isAuthenticatedByHeader {
		h.setConfigError(&missingKeyError{h.keyVar})
	}
	return h
}

func (h *host) configureAnthropicAPI(env environment) {
	h.setBaseURL(env, "ANTHROPIC_BASE_URL", officialURLs[Anthropic])
	h.detectPlatform(anthropicCompatible)
	h.setKey(env, "ANTHROPIC_API_KEY", "X-Api-Key")
	if h.key == "" && env.get("ANTHROPIC_AUTH_TOKEN") != "" {
		h.setKey(env, "ANTHROPIC_AUTH_TOKEN", authorizationHeader)
	}
	h.addHeader("ANTHROPIC_WORKSPACE_ID", "Anthropic-Workspace-Id", env.get("ANTHROPIC_WORKSPACE_ID"))
}

// newSubscriptionHost returns the host to which the calls of a Claude subscription are forwarded. It has no credential.
func newSubscriptionHost(env environment) *host {
	h := &host{provider: Anthropic, headers: http.Header{}, keyVar: SubscriptionVariable, isSubscription: true}
	h.setBaseURL(env, "ANTHROPIC_BASE_URL", officialURLs[Anthropic])
	h.detectPlatform(anthropicCompatible)
	h.addCustomHeaders(env, "ANTHROPIC_CUSTOM_HEADERS")
	return h
}

// newOpenAIHost reads the variables of OpenAI's SDK or, if they are not set, those of the first other platform that has any.
func newOpenAIHost(env environment) *host {
	h := &host{provider: OpenAI, headers: http.Header{}}
	keyVar := "OPENAI_API_KEY"
	defaultURL := officialURLs[OpenAI]
	switch {
	case env.get("OPENAI_API_KEY") != "", env.get("OPENAI_BASE_URL") != "":
	case env.get("AZURE_OPENAI_ENDPOINT") != "":
		h.configureAzureOpenAI(env)
	case env.get("OPENROUTER_API_KEY") != "":
		keyVar = "OPENROUTER_API_KEY"
		defaultURL = "https://openrouter.ai/api/v1"
	case env.get("GEMINI_API_KEY") != "":
		keyVar = "GEMINI_API_KEY"
		defaultURL = "https://generativelanguage.googleapis.com/v1beta/openai"
	}
	if h.platform == nil {
		h.setBaseURL(env, "OPENAI_BASE_URL", defaultURL)
		h.detectPlatform(openAICompatible)
		h.setKey(env, keyVar, authorizationHeader)
	}
	h.addHeader("OPENAI_ORG_ID", "Openai-Organization", env.get("OPENAI_ORG_ID"))
	h.addHeader("OPENAI_PROJECT_ID", "Openai-Project", env.get("OPENAI_PROJECT_ID"))
	h.addCustomHeaders(env, "OPENAI_CUSTOM_HEADERS")
	if h.key == "" && h.cloud == nil && h.platform != openAICompatible && len(h.listHeaderSecrets()) == 0 {
		h.setConfigError(&missingKeyError{h.keyVar})
	}
	return h
}

// missingKeyError is the configErr of a host that lacks only its credential.
type missingKeyError struct{ variable string }

func (e *missingKeyError) Error() string { return e.variable + " is not set" }

// isMisconfigured reports whether one of the host's variables is invalid, as opposed to absent.
func (h *host) isMisconfigured() bool {
	return h.configErr != nil && !errors.As(h.configErr, new(*missingKeyError))
}

// setConfigError keeps the first error.
func (h *host) setConfigError(err error) { h.configErr = cmp.Or(h.configErr, err) }

func (h *host) detectPlatform(compatible *platform) {
	h.platform = compatible
	for domain, candidate := range platformDomains[h.provider] {
		if strings.HasSuffix("."+strings.ToLower(h.base.Hostname()), "."+domain) {
			h.platform = candidate
		}
	}
}

// isRegional reports whether the host confines the inference of the model id to one region, which has a surcharge.
func (h *host) isRegional(id string) bool {
	switch h.platform {
	case amazonBedrock:
		return !strings.Contains(formatBedrockID(id), "global.")
	case vertexAI:
		return h.cloud.region != "global"
	case openAIAPI:
		return h.base.Hostname() != "api.openai.com"
	}
	return false
}

// addCustomHeaders adds the headers in variable, which has one "Name: value" on each line.
func (h *host) addCustomHeaders(env environment, variable string) {
	for line := range strings.Lines(env.get(variable)) {
		name, value, hasColon := strings.Cut(line, ":")
		if hasColon {
			h.addHeader(variable, strings.TrimSpace(name), strings.TrimSpace(value))
		} else if strings.TrimSpace(line) != "" {
			h.setConfigError(fmt.Errorf(`%s has a line without a colon: write one "Name: value" on each line`, variable))
		}
	}
}

// addHeader adds a header from variable to every request, unless value is empty. Its error omits what may be a secret.
func (h *host) addHeader(variable, name, value string) {
	if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		h.setConfigError(fmt.Errorf("%s has a character that is not allowed in an HTTP header", variable))
	} else if value != "" {
		h.headers.Set(name, value)
	}
}
