package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/shared/spec"
)

// ResolveModel looks up "anthropic/X", "openai/X", "auto", "auto:small" or "auto:large". Its error names the variable to
// set. For auto on an OpenAI-compatible server, it queries the server's model list.
func (p *Providers) ResolveModel(name string) (Model, error) {
	ctx := context.Background()
	selection, err := p.selectModel(ctx, name)
	if err != nil {
		return Model{}, err
	}
	return selection.host.describeModel(ctx, selection.id), nil
}

// modelSelection is the model to which a name refers.
type modelSelection struct {
	host *host
	id   string
	// substitute is the id of the model to call if the host does not serve this one.
	substitute string
	// isFallback is true if this model is called in place of another.
	isFallback bool
}

func (p *Providers) selectModel(ctx context.Context, name string) (modelSelection, error) {
	if p.modelsFileErr != nil {
		return modelSelection{}, p.modelsFileErr
	}
	if isAuto(name) || name == "" {
		return p.selectAutoModel(ctx, name)
	}
	provider, id, _ := strings.Cut(name, "/")
	if id == "" || provider != Anthropic && provider != OpenAI {
		return modelSelection{}, fmt.Errorf("model %q: write anthropic/MODEL, openai/MODEL or auto", name)
	}
	h := p.getHost(provider)
	if h.configErr != nil {
		return modelSelection{}, fmt.Errorf("model %q: %w", name, h.configErr)
	}
	return modelSelection{host: h, id: id}, nil
}

func (p *Providers) selectAutoModel(ctx context.Context, name string) (modelSelection, error) {
	h, err := p.selectAutoHost()
	if err != nil {
		return modelSelection{}, err
	}
	selection := modelSelection{host: h}
	selection.id, selection.substitute = p.autoConfig.selectModel(h, name)
	isConfigured := name == autoSmall && selection.substitute == "" || name != autoSmall && p.autoConfig.large[h.provider] != ""
	if !isConfigured && h.platform == openAICompatible {
		return p.selectServedModel(ctx, selection)
	}
	return selection, nil
}

// selectAutoHost returns the first configured host. Providers that SmallVariable or LargeVariable names take
// precedence.
func (p *Providers) selectAutoHost() (*host, error) {
	if p.autoConfig.err != nil {
		return nil, p.autoConfig.err
	}
	for _, provider := range slices.Concat(p.autoConfig.providers, []string{Anthropic, OpenAI}) {
		// A mistake in one provider's settings must not send the code to another.
		if h := p.getHost(provider); h.configErr == nil || h.isMisconfigured() {
			return h, h.configErr
		}
	}
	return nil, errors.New("no model provider is set up: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
}

// selectServedModel returns preferred, or else the large model that substitutes for it, or else the server's only
// model. A server that requires a key and lists no models is most likely a proxy for OpenAI.
func (p *Providers) selectServedModel(ctx context.Context, preferred modelSelection) (modelSelection, error) {
	const advice = "name a model as openai/MODEL"
	h := preferred.host
	served, err := p.listModels(ctx, h)
	switch {
	case slices.Contains(served, preferred.id), len(served) == 0 && h.key != "":
		return preferred, nil
	case preferred.substitute != "":
		large, err := p.selectAutoModel(ctx, spec.AutoModel)
		large.isFallback = true
		return large, err
	case len(served) == 1:
		return modelSelection{host: h, id: served[0]}, nil
	case err != nil:
		return modelSelection{}, fmt.Errorf("cannot list the models at %s (%s): check %s, or %s", h.formatBaseURL(), p.sanitizeMessage(err.Error()), h.urlVar, advice)
	}
	return modelSelection{}, fmt.Errorf("%s serves %d models %q: %s", h.formatBaseURL(), len(served), served[:min(len(served), 10)], advice)
}

func (p *Providers) listModels(ctx context.Context, h *host) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	response, _, err := p.queryHost(ctx, h, "/v1/models", "")
	for _, id := range response.Get("data.#.id").Array() {
		ids = append(ids, id.Str)
	}
	return ids, err
}
