package model

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// apiFormat is a wire format, identified by its path in the official API.
type apiFormat string

const (
	messagesFormat  apiFormat = "/v1/messages"
	chatFormat      apiFormat = "/v1/chat/completions"
	responsesFormat apiFormat = "/v1/responses"
)

var formatProvider = map[apiFormat]string{messagesFormat: Anthropic, chatFormat: OpenAI, responsesFormat: OpenAI}

const (
	// MaxBodyBytes exceeds the largest body that any provider accepts or sends.
	MaxBodyBytes = 64 << 20
	// maxOutputTokens exceeds every model's output limit, and keeps cost calculations from overflowing.
	maxOutputTokens = 1 << 20
	// minOutputTokens is the smallest output limit that justifies the cost of the input. It is also the minimum
	// thinking budget.
	minOutputTokens = 1024
)

// boundedRequest is a request with a known upper bound on its cost.
type boundedRequest struct {
	request      *http.Request
	body         []byte
	format       apiFormat
	model        Model
	stream       bool
	maxInputCost job.Cost
	// limitKeys name the fields that hold the output limit.
	limitKeys []string
	// outputLimit is the requested output limit in tokens, and thinkingBudget is the part of it for reasoning.
	outputLimit, thinkingBudget int64
}

// The names of the output limit in the Chat format.
const (
	legacyLimitKey     = "max_tokens"
	completionLimitKey = "max_completion_tokens"
)

// parseRequest consumes the body of req. Its error wraps a *job.Failure.
func (t *meteredTransport) parseRequest(req *http.Request) (*boundedRequest, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if t.host.configErr != nil {
		return nil, job.Failf(job.CauseFatal, "%v", t.host.configErr)
	}
	request := &boundedRequest{request: req, format: apiFormat(req.URL.Path)}
	if err := request.parseBody(t); err != nil {
		return nil, &RejectionError{Status: http.StatusBadRequest, Failure: job.Failf(job.CauseTaskFailed, "the model call was refused because its cost cannot be bounded: %v", err)}
	}
	if rejection := request.fitToWindow(); rejection != nil {
		return nil, rejection
	}
	return request, nil
}

func (request *boundedRequest) parseBody(t *meteredTransport) (err error) {
	h := t.host
	httpRequest := request.request
	if httpRequest.Method != http.MethodPost || httpRequest.Body == nil || formatProvider[request.format] != h.provider {
		return fmt.Errorf("%s %q is not a known endpoint of %s", httpRequest.Method, httpRequest.URL.Path, h.provider)
	}
	request.body, err = io.ReadAll(http.MaxBytesReader(nil, httpRequest.Body, MaxBodyBytes))
	if err != nil {
		return err
	}
	body := gjson.ParseBytes(request.body)
	if httpRequest.Header.Get("Content-Encoding") != "" || !json.Valid(request.body) || body.Get("model").Str == "" {
		return errors.New("the body is not plain JSON that names a model")
	}
	request.model = t.providers.inspectModel(httpRequest.Context(), h, body.Get("model").Str)
	request.stream = body.Get("stream").Bool()
	request.readLimits(body)
	if h.getModelState(request.model.ID).needsCompletionTokens.Load() {
		request.useCompletionLimitKey()
	}
	request.maxInputCost, err = estimateMaxInputCost(body, request.model)
	return err
}

func (request *boundedRequest) readLimits(body gjson.Result) {
	switch request.format {
	case messagesFormat:
		request.limitKeys = []string{legacyLimitKey}
		request.thinkingBudget = body.Get("thinking.budget_tokens").Int()
	case responsesFormat:
		request.limitKeys = []string{"max_output_tokens"}
	case chatFormat:
		// OpenAI's reasoning models reject legacyLimitKey, and some local servers ignore completionLimitKey.
		isOpenAIModel := request.model.vendor == catalog.OpenAI && !request.model.isRouted
		if body.Get(legacyLimitKey).Exists() || !isOpenAIModel && !body.Get(completionLimitKey).Exists() {
			request.limitKeys = []string{legacyLimitKey}
		}
		if body.Get(completionLimitKey).Exists() || request.limitKeys == nil {
			request.limitKeys = append(request.limitKeys, completionLimitKey)
		}
	}
	for _, key := range request.limitKeys {
		request.outputLimit = max(request.outputLimit, body.Get(key).Int())
	}
	request.outputLimit = min(cmp.Or(request.outputLimit, request.model.MaxOutput), maxOutputTokens)
}

// useCompletionLimitKey moves the output limit of a Chat request to the field that reasoning models accept.
func (request *boundedRequest) useCompletionLimitKey() {
	if request.format == chatFormat {
		request.body, _ = sjson.DeleteBytes(request.body, legacyLimitKey) // the path is valid
		request.limitKeys = []string{completionLimitKey}
	}
}

// newReservation returns the budget reservation for one attempt of the request.
func (request *boundedRequest) newReservation() job.ModelCall {
	minOutput := int64(minOutputTokens)
	if request.thinkingBudget > 0 {
		minOutput *= 2
	}
	return job.ModelCall{
		ID: rand.Text(), Model: request.model.Name(), Input: request.maxInputCost,
		MaxOutput: request.outputLimit, MinOutput: min(minOutput, request.outputLimit), OutputPrice: request.model.getMaxPrice(request.maxInputCost.Tokens).Output,
		UsesHighestPrice: request.model.usesHighestPrice, IsFree: request.model.isFree(),
	}
}

// buildBody returns the body to send to h, with its output limit capped at granted tokens.
func (request *boundedRequest) buildBody(h *host, granted int64) (body []byte, err error) {
	body = request.body
	set := func(path string, value any) {
		if err == nil {
			body, err = sjson.SetBytes(body, path, value)
		}
	}
	for _, key := range request.limitKeys {
		set(key, min(granted, request.outputLimit))
	}
	if granted < request.outputLimit && request.thinkingBudget > granted-minOutputTokens {
		set("thinking.budget_tokens", max(granted/2, minOutputTokens))
	}
	if request.format == chatFormat && request.stream {
		set("stream_options.include_usage", true)
	}
	if h.platform == amazonBedrock {
		set("model", formatBedrockID(request.model.ID))
	}
	if request.model.isRouted && request.model.HasPrice() {
		price := request.model.getMaxPrice(request.maxInputCost.Tokens)
		set("provider.max_price.prompt", (price.Input * 1e6).USD())
		set("provider.max_price.completion", (price.Output * 1e6).USD())
	}
	return body, err
}

func setBody(req *http.Request, body []byte) {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(body))
}
