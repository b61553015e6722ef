package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/config"
)

func (h *host) configureBedrock(env environment) {
	region := cmp.Or(env.get("AWS_REGION"), env.get("AWS_DEFAULT_REGION"))
	if region == "" {
		h.setConfigError(errors.New("CLAUDE_CODE_USE_BEDROCK is set, so set AWS_REGION too"))
	}
	h.platform = amazonBedrock
	h.setBaseURL(env, "ANTHROPIC_BEDROCK_BASE_URL", "https://bedrock-runtime."+region+".amazonaws.com")
	h.setKey(env, "AWS_BEARER_TOKEN_BEDROCK", authorizationHeader)
	if h.key == "" {
		h.keyVar = "your AWS login (AWS_PROFILE)"
	}
	h.cloud = &cloudAccess{region: region, connect: h.connectBedrock}
}

func (h *host) connectBedrock(ctx context.Context, base http.RoundTripper) (*cloudConnection, error) {
	awsConfig, err := config.LoadDefaultConfig(ctx, config.WithRegion(h.cloud.region))
	if err != nil {
		return nil, err
	}
	if h.key != "" {
		awsConfig.Credentials = nil
		awsConfig.BearerAuthTokenProvider = bedrock.NewStaticBearerTokenProvider(h.key)
	}
	transport := newSDKTransport(h, base, "bedrock-2023-05-31", bedrock.WithConfig(awsConfig), option.WithBaseURL(h.base.String()))
	return &cloudConnection{transport, func(ctx context.Context) error {
		if awsConfig.Credentials == nil {
			return nil
		}
		_, err := awsConfig.Credentials.Retrieve(ctx)
		return err
	}}, nil
}

// formatBedrockID converts a model id of Anthropic's API to that of its global inference profile.
func formatBedrockID(id string) string {
	if strings.HasPrefix(id, "claude-") {
		return "global.anthropic." + id
	}
	return id
}
