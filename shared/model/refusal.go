package model

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// refusalDetector finds a model's refusal in a reply of any format.
type refusalDetector struct {
	// category is the provider's classification, and explanation is its text or the model's.
	category, explanation string
	isRefused             bool
}

// addJSON processes a stream event, or a whole reply.
func (d *refusalDetector) addJSON(format apiFormat, data gjson.Result) {
	switch format {
	case messagesFormat:
		if end := selectObject(data, "delta"); end.Get("stop_reason").Str == "refusal" {
			d.recordRefusal(end.Get("stop_details.category").Str, end.Get("stop_details.explanation").Str)
		}
	case chatFormat:
		choice := data.Get("choices.0")
		if text := cmp.Or(choice.Get("delta.refusal").Str, choice.Get("message.refusal").Str); text != "" {
			d.recordRefusal("", text)
		}
		if reason := choice.Get("finish_reason").Str; strings.HasPrefix(reason, "content_filter") {
			d.recordRefusal(reason, "")
		}
	case responsesFormat:
		response := selectObject(data, "response")
		for _, text := range response.Get("output.#.content.#.refusal|@flatten").Array() {
			d.recordRefusal("", text.Str)
		}
		if reason := response.Get("incomplete_details.reason").Str; reason == "content_filter" {
			d.recordRefusal(reason, "")
		}
	}
}

// selectObject returns the member key of data, in which a stream event wraps its object, or else data.
func selectObject(data gjson.Result, key string) gjson.Result {
	if member := data.Get(key); member.IsObject() {
		return member
	}
	return data
}

func (d *refusalDetector) recordRefusal(category, text string) {
	d.isRefused = true
	d.category = cmp.Or(category, d.category)
	d.explanation += text
}

// checkRefusal returns the error for a reply that d has found to be a refusal, or nil.
func (t *meteredTransport) checkRefusal(m Model, d refusalDetector) error {
	if !d.isRefused {
		return nil
	}
	reason := cmp.Or(d.explanation, "it gave no explanation")
	if d.category != "" {
		reason += " (" + d.category + ")"
	}
	err := &RejectionError{Status: http.StatusBadRequest, Failure: newRefusalFailure(m, t.providers.sanitizeMessage(reason))}
	if t.onRefusal != nil {
		t.onRefusal(err)
	}
	return err
}

func newRefusalFailure(m Model, reason string) *job.Failure {
	return job.Failf(job.CauseRefused, "%q refused the request: %s", m.Name(), reason)
}
