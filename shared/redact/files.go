package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/shared/charset"
)

// maxSettingsBytes excludes data files, in which every line would be treated as a secret.
const maxSettingsBytes = 256 << 10

// Value is text from a private file that may be a secret.
type Value struct {
	Text string
	// AlwaysSecret is true if Text is a secret even if it also occurs in public files.
	AlwaysSecret bool
}

var (
	// assignmentPattern covers dotenv, INI, TOML, YAML and .npmrc, also in a comment.
	assignmentPattern  = regexp.MustCompile(`^[#;\s-]*(?:export\s+)?["']?([^\s="']+?)["']?\s*(?:=|:\s)\s*([^=\s].*)$`)
	jsonMemberPattern  = regexp.MustCompile(`"([^"]+)"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	netrcFieldPattern  = regexp.MustCompile(`^(?:(?:machine|login|default)\b.*\s)?(password)\s+([^\s=:]\S*)`)
	quotedValuePattern = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\x60([^\x60]*)\x60)`)
	// codeSettingPattern covers settings in a program or in XML, as in const KEY = "value", define('KEY', 'value') and <key>value</key>.
	codeSettingPattern = regexp.MustCompile(`(\w+)(?:["']\]?\s*,|["']?\]?\s*(?:=>?|:))\s*(?:"([^"]+)"|'([^']+)')|<([\w.-]+)>([^<]+)</`)
	commentPattern     = regexp.MustCompile(`\s#.*`)
	// bareTokenPattern matches a line of a key, or a file that contains only a password.
	bareTokenPattern    = regexp.MustCompile(`^[^\s#;\[<-]\S*[^\s:{]$`)
	emptySettingPattern = regexp.MustCompile(`^[A-Z][A-Z0-9_]*=$`)

	plainWordPattern = regexp.MustCompile(`^(?:[A-Za-z][a-z]{0,12}|[A-Z]{1,13})$`)
	// plainPhrasePattern matches text with no part long enough to be a key, and without the syntax of a password in a
	// URL.
	plainPhrasePattern = regexp.MustCompile(`^[./]*[[:alnum:]]{1,15}(?:[ ./_-][[:alnum:]]{1,15}){0,5}/?$`)
	// nonSecretValuePattern matches numbers, versions, loopback addresses and references to other variables.
	nonSecretValuePattern = regexp.MustCompile(`^(?:[\d.:]{1,15}|(?:[\w+]+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::[\w${}]+)?[\w/.-]*|\$\{?[A-Z_]+\}?)$`)
	// nonSecretNamePattern matches settings whose values may appear in any change, such as a region or a time zone.
	nonSecretNamePattern = regexp.MustCompile(`(?i)(^|_)(REGION|ZONE|TZ|TIMEZONE|LANG|LANGUAGE|LOCALE|ENCODING|CHARSET|LEVEL|FORMAT|ENV|ENVIRONMENT|MODE|MODEL|VERSION|TYPE|DRIVER|ENGINE|ADAPTER|MODULE|DIR|FILE|(APP|DB|DATABASE|PROJECT|SERVICE)_NAME)$`)
	booleanPattern       = regexp.MustCompile(`(?i)^(?:true|false|none|null)$`)
)

// ExtractFileSecrets returns the possible secrets in a settings or key file: every value except common ones, such as
// true, 5432 or development. No result spans lines.
func ExtractFileSecrets(content []byte) []Value {
	if len(content) > maxSettingsBytes {
		return nil
	}
	decoded, _ := charset.Decode(content, charset.ReplaceInvalid)
	text := string(decoded)
	if strings.ContainsRune(text, 0) {
		return nil
	}
	var values []Value
	for line := range strings.Lines(text) {
		values = append(values, extractLineSecrets(strings.TrimSpace(line))...)
	}
	return slices.DeleteFunc(values, func(v Value) bool { return len(v.Text) < minLength })
}

func extractLineSecrets(line string) (values []Value) {
	for _, field := range append(jsonMemberPattern.FindAllStringSubmatch(line, -1), netrcFieldPattern.FindAllStringSubmatch(line, -1)...) {
		values = append(values, extractSettingSecrets(field[0], field[1], field[2])...)
	}
	for _, field := range codeSettingPattern.FindAllStringSubmatch(line, -1) {
		values = append(values, extractSettingSecrets(field[0], field[1]+field[4], field[2]+field[3]+field[5])...)
	}
	if parts := assignmentPattern.FindStringSubmatch(line); parts != nil {
		value := commentPattern.ReplaceAllString(parts[2], "")
		if inner := quotedValuePattern.FindStringSubmatch(parts[2]); inner != nil {
			value = inner[1] + inner[2] + inner[3]
		}
		return append(values, extractSettingSecrets(line, parts[1], strings.TrimSpace(value))...)
	}
	line = strings.Trim(line, `"',`)
	if values == nil && bareTokenPattern.MatchString(line) && !emptySettingPattern.MatchString(line) {
		return extractSettingSecrets(line, "", line)
	}
	return values
}

// extractSettingSecrets returns the possible secrets in one value. settingText is the complete assignment.
func extractSettingSecrets(settingText, name, value string) (values []Value) {
	name = strings.NewReplacer("-", "_", ".", "_").Replace(name)
	hasSecretName := isSecretName(name)
	switch {
	case hasSecretName && len(value) < minLength && len(value) > 3 && !booleanPattern.MatchString(value):
		// Redacting such a short value would also match unrelated text, so the complete assignment is the secret.
		return []Value{{Text: strings.TrimSpace(settingText)}}
	case !hasSecretName && (plainWordPattern.MatchString(value) || nonSecretValuePattern.MatchString(value) || nonSecretNamePattern.MatchString(name) && plainPhrasePattern.MatchString(value)):
		return nil
	}
	texts := append(strings.Split(value, `\n`), value, strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(value))
	// Invalid UTF-8 has been replaced by U+FFFD, and some parsers end an unquoted value at any #.
	texts = append(texts, strings.FieldsFunc(value, func(c rune) bool { return c == utf8.RuneError || c == '#' })...)
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if !strings.HasPrefix(text, "-----") {
			values = append(values, Value{text, hasSecretName && !plainWordPattern.MatchString(text)})
		}
	}
	for _, s := range findPatternMatches(value) {
		values = append(values, Value{Text: value[s.start:s.end]})
	}
	return values
}

// ListJSONEncodings returns the JSON string encodings of secrets, for those that JSON escapes.
func ListJSONEncodings(secrets []string) (encodings []string) {
	for _, secret := range secrets {
		for _, html := range []bool{false, true} {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(html)
			_ = encoder.Encode(secret) // encoding a string cannot fail
			if encoded := text.String()[1 : text.Len()-len("\"\n")]; encoded != secret {
				encodings = append(encodings, encoded)
			}
		}
	}
	return encodings
}
