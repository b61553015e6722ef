package registry

import (
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"
)

// setting is one entry of a flat settings file.
type setting struct {
	section, key, value string
}

var (
	// inlineCommentPattern matches from the first ; or # that no backslash escapes.
	inlineCommentPattern = regexp.MustCompile(`(^|[^\\])[;#].*$`)
	// quotedPattern matches a quoted value, and any comment after it.
	quotedPattern   = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|'[^']*')\s*([;#].*)?$`)
	yarnLinePattern = regexp.MustCompile(`^\s*("[^"]+"|[^\s"#]+?):?\s+(\S.*)$`)
	npmEscapes      = strings.NewReplacer(`\;`, ";", `\#`, "#")
)

// parseINI returns the entries of content. A repeated key gives one entry for each value.
func parseINI(content []byte, options ini.LoadOptions) ([]setting, error) {
	options.IgnoreInlineComment = true
	options.IgnoreContinuation = true
	options.PreserveSurroundedQuote = true
	options.AllowShadows = true
	options.AllowDuplicateShadowValues = true
	file, err := ini.LoadSources(options, content)
	if err != nil {
		return nil, err
	}
	var settings []setting
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			values := key.ValueWithShadows()
			if len(values) == 0 {
				values = []string{""}
			}
			for _, value := range values {
				settings = append(settings, setting{section.Name(), key.Name(), value})
			}
		}
	}
	return settings, nil
}

// parseNpmrc parses the format of .npmrc.
func parseNpmrc(content []byte) ([]setting, error) {
	settings, err := parseINI(content, ini.LoadOptions{KeyValueDelimiters: "=", AllowBooleanKeys: true, SkipUnrecognizableLines: true})
	for i := range settings {
		settings[i].value = decodeNpmValue(settings[i].value)
	}
	return settings, err
}

// parseYarnrc parses the format of Yarn 1's .yarnrc: a key and a value on each line.
func parseYarnrc(content []byte) []setting {
	var settings []setting
	for line := range strings.Lines(string(content)) {
		parts := yarnLinePattern.FindStringSubmatch(strings.TrimSpace(line))
		if parts != nil {
			settings = append(settings, setting{key: unquoteString(parts[1]), value: decodeNpmValue(parts[2])})
		}
	}
	return settings
}

// decodeNpmValue removes the quotes of value, or else its inline comment.
func decodeNpmValue(value string) string {
	parts := quotedPattern.FindStringSubmatch(value)
	if parts != nil {
		return unquoteString(parts[1])
	}
	return npmEscapes.Replace(strings.TrimSpace(inlineCommentPattern.ReplaceAllString(value, "$1")))
}

// unquoteString decodes text if it is in double or single quotes.
func unquoteString(text string) string {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text
	}
	var decoded string
	err := json.Unmarshal([]byte(text), &decoded)
	if err != nil {
		return text[1 : len(text)-1]
	}
	return decoded
}

// quoteString encodes text as a JSON string, which is also valid in .npmrc, .yarnrc and YAML.
func quoteString(text string) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(encoded.String(), "\n")
}
