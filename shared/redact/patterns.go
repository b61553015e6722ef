package redact

import (
	"regexp"
	"sync"
)

// secretPatterns match secrets by their format; if a pattern has a group, only that is secret. Each begins with a
// literal, which lets the regexp package skip other text at the speed of a string search. None matches a quote, so JSON
// remains valid.
var secretPatterns = sync.OnceValue(func() (compiled []*regexp.Regexp) {
	for _, pattern := range []string{
		`://[^\s/:@"]*:([^\s/"]+)@`, // a password in a URL
		`://([\w.~+=%-]{16,}):?@`,   // a token as the user name of a URL
		`sk-[\w-]{20,}`,             // Anthropic, OpenAI and others
		`AIza[\w-]{35}`,             // Google
		`AKIA[A-Z0-9]{16}\b`,        // AWS
		`ASIA[A-Z0-9]{16}\b`,
		`gh[pousr]_[A-Za-z0-9]{30,}`,
		`github_pat_\w{30,}`,
		`glpat-[\w-]{20,}`,
		`npm_[A-Za-z0-9]{36,}`,
		`xox[abeprs]-[\w-]{20,}`, // Slack
		// A private key, complete or without its end.
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` +
			`(?:[^"]*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{16,})+)`,
	} {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
})

var (
	wordEndPattern = regexp.MustCompile(`[A-Za-z0-9]$`)
	// escapeEndPattern matches a letter that is not part of a word: the end of \n or of a terminal color.
	escapeEndPattern = regexp.MustCompile(`(\\[nrt]|\[[\d;]*[mK])$`)
)

var (
	keyEndPattern = regexp.MustCompile(`-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	// keyLinesPattern matches the lines before an END marker, of which only the last may be short.
	keyLinesPattern = regexp.MustCompile(`(?:^|[\s"]|\\[rn])((?:[A-Za-z0-9+/=]{16,}(?:\s|\\[rn])+)*[A-Za-z0-9+/=]+(?:\s|\\[rn])+)$`)
)

// findKeyEnds finds private keys whose start is truncated, as in the tail of a log.
func findKeyEnds(s string) (spans []span) {
	const maxKeyBytes = 16 << 10
	from := 0
	for _, end := range keyEndPattern.FindAllStringIndex(s, -1) {
		from = max(from, end[0]-maxKeyBytes)
		if lines := keyLinesPattern.FindStringSubmatchIndex(s[from:end[0]]); lines != nil {
			spans = append(spans, span{from + lines[2], end[1]})
		}
		from = end[1]
	}
	return spans
}

func findPatternMatches(s string) []span {
	spans := findKeyEnds(s)
	for _, pattern := range secretPatterns() {
		for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
			secret := span{match[len(match)-2], match[len(match)-1]}
			if !isInsideWord(s, secret.start) {
				spans = append(spans, secret)
			}
		}
	}
	return spans
}

// isInsideWord reports whether the match at offset i continues a word, as "sk-" does in "task-".
func isInsideWord(s string, i int) bool {
	before := s[max(0, i-12):i]
	return s[i] != '-' && wordEndPattern.MatchString(before) && !escapeEndPattern.MatchString(before)
}
