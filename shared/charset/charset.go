// Package charset decodes text files to UTF-8.
package charset

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// InvalidBytePolicy selects how [Decode] handles bytes that are not valid UTF-8.
type InvalidBytePolicy struct{ transformer transform.Transformer }

// The transformers are stateless, so the policies are safe for concurrent use.
var (
	// RejectInvalid makes Decode return an error, and the text that precedes the first invalid byte.
	RejectInvalid = InvalidBytePolicy{encoding.UTF8Validator}
	// ReplaceInvalid replaces invalid bytes by U+FFFD. Decode returns no error.
	ReplaceInvalid = InvalidBytePolicy{unicode.UTF8.NewDecoder()}
	// KeepInvalid copies invalid bytes unchanged. Decode returns no error.
	KeepInvalid = InvalidBytePolicy{transform.Nop}
)

// Decode converts UTF-8, or UTF-16 with a byte order mark, to UTF-8 without a byte order mark.
func Decode(data []byte, policy InvalidBytePolicy) ([]byte, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), policy.transformer), data)
	return text, err
}
