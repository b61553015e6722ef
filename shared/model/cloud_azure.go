package model

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/oauth2"
)

// configureAzureOpenAI selects the v1 API, which has OpenAI's paths and takes a deployment's name as the model.
func (h *host) configureAzureOpenAI(env environment) {
	h.platform = azureOpenAI
	h.setBaseURL(env, "AZURE_OPENAI_ENDPOINT", "https://RESOURCE.openai.azure.com")
	if path := strings.TrimRight(h.base.Path, "/"); !strings.HasSuffix(path, "/v1") {
		h.base.Path = strings.TrimSuffix(path, "/openai") + "/openai/v1"
	}
	h.setKey(env, "AZURE_OPENAI_API_KEY", "Api-Key")
	h.useEntraIfNoKey("https://cognitiveservices.azure.com/.default")
}

func (h *host) configureFoundry(env environment) {
	resource := env.get("ANTHROPIC_FOUNDRY_RESOURCE")
	if resource == "" && env.get("ANTHROPIC_FOUNDRY_BASE_URL") == "" {
		h.setConfigError(errors.New("CLAUDE_CODE_USE_FOUNDRY is set, so set ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL too"))
	}
	h.platform = microsoftFoundry
	h.setBaseURL(env, "ANTHROPIC_FOUNDRY_BASE_URL", "https://"+resource+".services.ai.azure.com/anthropic")
	h.setKey(env, "ANTHROPIC_FOUNDRY_API_KEY", "X-Api-Key")
	h.useEntraIfNoKey("https://ai.azure.com/.default")
}

// useEntraIfNoKey makes a host without a key authenticate with Microsoft Entra ID tokens for scope.
func (h *host) useEntraIfNoKey(scope string) {
	if h.key != "" {
		return
	}
	h.keyVar = "your Azure login (az login, or " + h.keyVar + ")"
	h.cloud = &cloudAccess{connect: func(_ context.Context, base http.RoundTripper) (*cloudConnection, error) {
		credential, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, err
		}
		source := oauth2.ReuseTokenSource(nil, entraTokenSource{credential, scope})
		return newTokenConnection(&oauth2.Transport{Source: source, Base: base}, source), nil
	}}
}

type entraTokenSource struct {
	credential azcore.TokenCredential
	scope      string
}

func (s entraTokenSource) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), credentialTimeout)
	defer cancel()
	token, err := s.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{s.scope}})
	if err != nil {
		return nil, err
	}
	return &oauth2.Token{AccessToken: token.Token, Expiry: token.ExpiresOn}, nil
}
