package redact

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Match is one occurrence of a secret in a file.
type Match struct {
	// Line is the number, from 1, of the line on which the secret starts.
	Line int
	Text string
}

const (
	// Content is searched in windows, so that a large file is never copied whole. windowOverlap exceeds the longest key.
	windowSize    = 1 << 20
	windowOverlap = 32 << 10
)

// FindKeys returns the credentials with well-known formats in content, in order. It is stricter than redaction, for
// which a false positive is harmless: placeholders and identifiers do not count.
func FindKeys(content []byte) []Match {
	var spans []span
	for offset := 0; offset < len(content); offset += windowSize {
		windowStart := max(0, offset-windowOverlap)
		window := string(content[windowStart:min(len(content), offset+windowSize+windowOverlap)])
		for _, s := range findPatternMatches(window) {
			start := windowStart + s.start
			if start >= offset && start < offset+windowSize && isCredential(window, s) {
				spans = append(spans, span{start, windowStart + s.end})
			}
		}
	}
	return toMatches(content, spans)
}

// FindValues returns the first occurrence in content of each value that a Redactor would replace.
func FindValues(content []byte, values []string) []Match {
	var spans []span
	for _, value := range New(values...).getSecrets() {
		start := bytes.Index(content, []byte(value))
		if start >= 0 {
			spans = append(spans, span{start, start + len(value)})
		}
	}
	return toMatches(content, spans)
}

// toMatches drops each span that is within an earlier one.
func toMatches(content []byte, spans []span) []Match {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	var matches []Match
	var previous span
	line := 1
	for _, s := range spans {
		if s.end <= previous.end {
			continue
		}
		line += bytes.Count(content[previous.start:s.start], []byte("\n"))
		matches = append(matches, Match{Line: line, Text: string(content[s.start:s.end])})
		previous = s
	}
	return matches
}

var (
	keyMaterialPattern = regexp.MustCompile(`[A-Za-z0-9+/]{32}`)
	// hyphenatedWordsPattern matches a CSS class or a placeholder, such as sk-your-api-key-goes-here.
	hyphenatedWordsPattern = regexp.MustCompile(`^sk(?:[-_]+(?:[a-z]{1,14}|[A-Z]{1,14}|[xX]+))+[-_]*$`)
	// literalPasswordPattern matches text without the syntax of templates and format strings.
	literalPasswordPattern = regexp.MustCompile(`^(?:[\w.~+=!@^&-]|%[[:xdigit:]]{2}){8,}$`)
	// publicHostPattern matches the rest of a URL whose host has a domain or is an IP address.
	publicHostPattern = regexp.MustCompile(`^:?@([\w-]+(?:\.[\w-]+)+)`)
	// reservedHostPattern matches loopback addresses and the domains of RFC 2606.
	reservedHostPattern = regexp.MustCompile(`(?i)^(?:127\.[\d.]+|0\.0\.0\.0)$|(?:^|\.)(?:example(?:\.com|\.net|\.org)?|test|invalid|localhost)$`)
)

// isCredential reports whether a span that findPatternMatches found in text is more than a placeholder.
func isCredential(text string, s span) bool {
	secret := text[s.start:s.end]
	switch {
	case strings.Contains(secret, "PRIVATE KEY"):
		return keyMaterialPattern.MatchString(secret)
	case len(findPatternMatches(secret)) == 0: // the secret matches only as part of its URL
		host := publicHostPattern.FindStringSubmatch(text[s.end:])
		return host != nil && !reservedHostPattern.MatchString(host[1]) && looksGenerated(secret)
	}
	return !hyphenatedWordsPattern.MatchString(secret)
}

func looksGenerated(password string) bool {
	return literalPasswordPattern.MatchString(password) && strings.ContainsAny(password, "0123456789")
}

// ExtractEnvURLPasswords returns the generated passwords within the values of NAME=value entries, such as DATABASE_URL's.
func ExtractEnvURLPasswords(environ []string) []string {
	var passwords []string
	for _, entry := range environ {
		for _, s := range findPatternMatches(entry) {
			if looksGenerated(entry[s.start:s.end]) {
				passwords = append(passwords, entry[s.start:s.end])
			}
		}
	}
	return passwords
}
