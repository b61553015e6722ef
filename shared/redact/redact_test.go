package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// The fake keys are assembled at run time, so that secret scanners do not flag this file.
var (
	filler   = strings.Repeat("aB3", 12)
	keyBegin = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyTail  = filler + "\n" + filler + "\nAA==\n-----END RSA PRIVATE KEY-----"
	keyBlock = keyBegin + "\nProc-Type: 4,ENCRYPTED\n\n" + keyTail
)

func TestSecretsAreReplaced(t *testing.T) {
	r := New("correct horse", "horse battery", "  padded-value\n")
	for text, expected := range map[string]string{
		"a correct horse, a correct horse":     "a [redacted], a [redacted]",
		"\x1b[31mcorrect\x1b[m horse!":         "[redacted]!",
		"ghp_\x1b[31m" + filler:                "[redacted]",
		"correct horse battery!":               "[redacted]!",
		"x=padded-value;":                      "x=[redacted];",
		"redis://:p@ss@db:6379/0":              "redis://:[redacted]@db:6379/0",
		"https://me:pw@example.com/a@b":        "https://me:[redacted]@example.com/a@b",
		"nats://" + filler + "@bus":            "nats://[redacted]@bus",
		"key=sk-ant-api03-" + filler + ".":     "key=[redacted].",
		`one\nsk-proj-` + filler:               `one\n[redacted]`,
		"\x1b[31mghp_" + filler + "\x1b[0m":    "\x1b[31m[redacted]\x1b[0m",
		"github_pat_" + filler:                 "[redacted]",
		"AKIA" + strings.Repeat("A7", 8):       "[redacted]",
		"before" + keyBlock + "\nafter":        "before[redacted]\nafter",
		keyBegin + "\n" + filler + "\ncut off": "[redacted]\ncut off",
		"[cut off]\n" + keyTail + "\nafter":    "[cut off]\n[redacted]\nafter",
	} {
		if actual := r.String(text); actual != expected {
			t.Errorf("String(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestNonSecretTextIsUnchanged(t *testing.T) {
	r := New("", "admin")
	for _, text := range []string{
		"", "admin", "task-add-a-timeout-to-every-client", "ssh://git@example.com:22/repo", "http://localhost:80/@me",
		`{"url":"http://db:80","by":"me@example.com"}`, "-----BEGIN CERTIFICATE-----\n" + filler,
	} {
		if actual := r.String(text); actual != text {
			t.Errorf("String(%q) = %q", text, actual)
		}
	}
}

func TestJSONStaysValidAndTheInputUnchanged(t *testing.T) {
	in, err := json.Marshal([]string{keyBegin + "\n" + filler, "kept", keyBlock, "cut:\n" + keyTail})
	if err != nil {
		t.Fatal(err)
	}
	before := string(in)
	const expected = `["[redacted]","kept","[redacted]","cut:\n[redacted]"]`
	if actual := string(New().Bytes(in)); actual != expected || string(in) != before {
		t.Errorf("the result is %s for %s, expected %s", actual, in, expected)
	}
}

func TestWithSecretsDoesNotModifyReceiver(t *testing.T) {
	var none *Redactor
	first := none.WithSecrets("first-value")
	second := first.WithSecrets("second-value")
	const text = "first-value second-value"
	actual := []string{none.String(text), first.String(text), second.String(text)}
	if expected := []string{text, "[redacted] second-value", "[redacted] [redacted]"}; !slices.Equal(actual, expected) {
		t.Errorf("the result is %q, expected %q", actual, expected)
	}
}

func TestExtractEnvSecrets(t *testing.T) {
	actual := ExtractEnvSecrets([]string{
		"ANTHROPIC_API_KEY=1", "GH_TOKEN=2", "PGPASSWORD=3=3", "AWS_SECRET_ACCESS_KEY=4", "npm_config__auth=5",
		"PATH=x", "PWD=x", "GIT_AUTHOR_NAME=x", "SSH_AUTH_SOCK=x", "TOKEN_FILE=x", "KEYMAP=x", "MAX_TOKENS=x", "TOKEN=",
	})
	if expected := []string{"1", "2", "3=3", "4", "5"}; !slices.Equal(actual, expected) {
		t.Errorf("the result is %q, expected %q", actual, expected)
	}
}

func BenchmarkCleanText(b *testing.B) {
	r := New("first-value", "second-value")
	text := strings.Repeat("ok  \texample.com/project/pkg\t0.012s, see https://example.com/a: the task has passed\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.String(text)
	}
}
