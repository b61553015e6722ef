package gateway

import (
	"encoding/json"
	"hash/maphash"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// requestRedactor takes secrets out of requests, since the programs send whatever their tools have read.
type requestRedactor struct {
	redact func(string) string
	seed   maphash.Seed
	// cleanHashes holds the hashes of strings with no secret in them. Each request repeats the whole conversation.
	cleanHashes sync.Map
}

// redactRequest changes only strings, and keeps every other byte of the request.
func (s *requestRedactor) redactRequest(request []byte) []byte {
	var out []byte
	copied := 0
	var walk func(key, value gjson.Result) bool
	walk = func(key, value gjson.Result) bool {
		switch {
		case value.Type == gjson.JSON && !isModelOutput(value):
			value.ForEach(walk)
		case value.Type == gjson.String && !isOpaque(key.Str):
			if text := s.redactString(value.Str); text != value.Str {
				quoted, _ := json.Marshal(text) // strings always marshal
				out = append(append(out, request[copied:value.Index]...), quoted...)
				copied = value.Index + len(value.Raw)
			}
		}
		return true
	}
	if gjson.ValidBytes(request) { // the meter refuses any other
		gjson.ParseBytes(request).ForEach(walk)
	}
	if out == nil {
		return request
	}
	return append(out, request[copied:]...)
}

func (s *requestRedactor) redactString(text string) string {
	hash := maphash.String(s.seed, text)
	if _, known := s.cleanHashes.Load(hash); known {
		return text
	}
	redacted := s.redact(text)
	if redacted == text {
		s.cleanHashes.Store(hash, struct{}{})
	}
	return redacted
}

// isModelOutput reports whether a part of a request is the model's own, which it may have signed.
func isModelOutput(part gjson.Result) bool {
	kind := part.Get("type").Str
	return part.Get("role").Str == "assistant" || kind == "reasoning" || strings.HasSuffix(kind, "_call")
}

// isOpaque reports whether a key holds a name or encoded data, which any change would break.
func isOpaque(key string) bool {
	switch key {
	case "model", "type", "role", "name", "id", "call_id", "tool_call_id", "tool_use_id", "data", "image_url", "encrypted_content":
		return true
	}
	return false
}
