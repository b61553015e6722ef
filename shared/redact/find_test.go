package redact

import (
	"strings"
	"testing"
)

// Keys are assembled at run time, so that secret scanners do not flag this file.
var fakeGitHubToken = "ghp_" + strings.Repeat("madeUp", 6)

func TestFindKeysDistinguishesCredentialsFromPlaceholders(t *testing.T) {
	const begin = "-----BEGIN PRIVATE KEY-----"
	const end = "-----END PRIVATE KEY-----"
	for text, expectedCount := range map[string]int{
		"token = '" + fakeGitHubToken + "'":                       1,
		"https://" + fakeGitHubToken + "@github.com/a/b":          1,
		"sk-ant-" + strings.Repeat("made0up", 5):                  1,
		begin + "\n" + strings.Repeat("bWFkZXVw", 8) + "\n" + end: 1,
		"postgres://app:" + "madeUp9x7Qz" + "@db.corp.io/app":     1,

		"pem.replace('" + begin + "', '').replace('" + end + "', '')": 0,
		"OPENAI_API_KEY=sk-your-api-key-goes-here":                    0,
		"OPENAI_API_KEY=sk-" + strings.Repeat("x", 40):                0,
		".sk-fading-circle-animation-delay {}":                        0,
		"postgres://postgres:password123@localhost/app":               0,
		"postgres://app:password123@db:5432/app":                      0,
		"https://user:password123@api.example.com":                    0,
		"postgres://app:${DB_PASSWORD_2}@db.corp.io/app":              0,
		"redis://:%s@cache.corp.io":                                   0,
		"redis://:PASSWORD@redis.internal":                            0,
	} {
		if matches := FindKeys([]byte(text)); len(matches) != expectedCount {
			t.Errorf("%s: found %v, expected %d", text, matches, expectedCount)
		}
	}
}

func TestFindKeysAtAWindowBoundary(t *testing.T) {
	for _, lineCount := range []int{windowSize - 10, windowSize, windowSize + 10} {
		matches := FindKeys([]byte(strings.Repeat("\n", lineCount) + fakeGitHubToken + "\n"))
		if expected := (Match{Line: lineCount + 1, Text: fakeGitHubToken}); len(matches) != 1 || matches[0] != expected {
			t.Errorf("found %v, expected %v", matches, expected)
		}
	}
}
