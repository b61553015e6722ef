// Package redact removes secrets from text before it is stored or displayed.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// Placeholder replaces a secret.
	Placeholder = "[redacted]"
	// minLength prevents values such as "true" and "admin" from redacting unrelated words.
	minLength = 8
)

// Redactor replaces known secrets and text that matches a secret pattern. It is immutable, and therefore safe for
// concurrent use. A nil Redactor applies only the patterns.
type Redactor struct {
	secrets []string
}

// New returns a Redactor for the given values. Those under eight bytes are ignored.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) >= minLength {
			r.secrets = append(r.secrets, secret)
		}
	}
	slices.Sort(r.secrets)
	r.secrets = slices.Compact(r.secrets)
	return r
}

// WithSecrets returns a Redactor with additional secrets. It does not modify r.
func (r *Redactor) WithSecrets(more ...string) *Redactor {
	return New(slices.Concat(r.getSecrets(), more)...)
}

// String returns s with each secret replaced by "[redacted]". If ANSI escape sequences split a secret, as grep's do,
// they are removed too.
func (r *Redactor) String(s string) string {
	s = r.replaceSecrets(s)
	if strings.Contains(s, "\x1b") {
		stripped := ansi.Strip(s)
		if redacted := r.replaceSecrets(stripped); redacted != stripped {
			return redacted
		}
	}
	return s
}

func (r *Redactor) replaceSecrets(s string) string {
	spans := findPatternMatches(s)
	for _, secret := range r.getSecrets() {
		spans = appendOccurrences(spans, s, secret)
	}
	if len(spans) == 0 {
		return s
	}
	return replaceSpans(s, spans)
}

// Bytes is String for bytes. It does not modify b, and returns b itself if it contains no secret.
func (r *Redactor) Bytes(b []byte) []byte {
	text := string(b)
	if redacted := r.String(text); redacted != text {
		return []byte(redacted)
	}
	return b
}

func (r *Redactor) getSecrets() []string {
	if r == nil {
		return nil
	}
	return r.secrets
}

type span struct{ start, end int }

func appendOccurrences(spans []span, s, secret string) []span {
	for from := 0; ; {
		i := strings.Index(s[from:], secret)
		if i < 0 {
			return spans
		}
		spans = append(spans, span{from + i, from + i + len(secret)})
		from += i + len(secret)
	}
}

// replaceSpans merges overlapping spans, so that no part of a secret remains because another span covered the rest.
func replaceSpans(s string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	offset := 0
	for _, secret := range spans {
		if secret.start >= offset {
			out.WriteString(s[offset:secret.start])
			out.WriteString(Placeholder)
		}
		offset = max(offset, secret.end)
	}
	out.WriteString(s[offset:])
	return out.String()
}

var (
	secretNamePattern = regexp.MustCompile(
		`(?i)(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|CREDENTIALS?|MYSQL_PWD))(_|$)`)
	// referenceNamePattern matches variables that hold only the location or name of a secret.
	referenceNamePattern = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|SOCK|URL|NAME|TYPE)$`)
)

// isSecretName reports whether a variable's name indicates a secret. A webhook's URL is itself a credential.
func isSecretName(name string) bool {
	return secretNamePattern.MatchString(name) && !referenceNamePattern.MatchString(name) || strings.HasSuffix(name, "WEBHOOK_URL")
}

// ExtractEnvSecrets returns the values of those NAME=value entries whose names look secret.
func ExtractEnvSecrets(environ []string) []string {
	var secrets []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && isSecretName(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
