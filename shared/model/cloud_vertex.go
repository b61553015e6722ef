package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

func (h *host) configureVertex(env environment) {
	project := cmp.Or(env.get("ANTHROPIC_VERTEX_PROJECT_ID"), env.get("GOOGLE_CLOUD_PROJECT"))
	if project == "" {
		h.setConfigError(errors.New("CLAUDE_CODE_USE_VERTEX is set, so set ANTHROPIC_VERTEX_PROJECT_ID too"))
	}
	h.platform = vertexAI
	h.keyVar = "your Google login (gcloud auth application-default login, or GOOGLE_APPLICATION_CREDENTIALS)"
	h.setBaseURL(env, "ANTHROPIC_VERTEX_BASE_URL", "https://aiplatform.googleapis.com")
	hasGateway := env.get(h.urlVar) != ""
	h.cloud = &cloudAccess{region: cmp.Or(env.get("CLOUD_ML_REGION"), "global")}
	h.cloud.connect = func(ctx context.Context, base http.RoundTripper) (*cloudConnection, error) {
		// The token source keeps this context for every renewal.
		ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Transport: base, Timeout: credentialTimeout})
		credentials, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return nil, err
		}
		adapter := []option.RequestOption{vertex.WithCredentials(ctx, h.cloud.region, project, credentials)}
		if hasGateway {
			adapter = append(adapter, option.WithMiddleware(h.redirectToVertexGateway))
		}
		return newTokenConnection(newSDKTransport(h, base, "vertex-2023-10-16", adapter...), credentials.TokenSource), nil
	}
}

// redirectToVertexGateway runs after the SDK's adapter, which accepts no base URL that has a path.
func (h *host) redirectToVertexGateway(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	if strings.HasSuffix(strings.TrimRight(h.base.Path, "/"), "/v1") {
		req.URL.Path = strings.TrimPrefix(req.URL.Path, "/v1")
	}
	req.URL = h.resolveURL(req.URL)
	req.Host = ""
	return next(req)
}

// newTokenConnection returns a connection whose transport takes its tokens from source, which caches them.
func newTokenConnection(transport http.RoundTripper, source oauth2.TokenSource) *cloudConnection {
	return &cloudConnection{transport, func(context.Context) error {
		_, err := source.Token()
		return err
	}}
}
