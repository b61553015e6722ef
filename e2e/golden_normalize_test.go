package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// normalizer replaces the values that differ between two runs with placeholders.
type normalizer struct {
	// stableText contains the timestamps, hashes and ids that come from a fixture, and are therefore not replaced.
	stableText string
	// isReadOnly is true until a scenario first writes to its fixture. Until then, durations and names are stable too.
	isReadOnly bool
	// literals holds pairs of a string and its placeholder.
	literals []string
	// commits numbers the commit hashes by first occurrence, so that a golden file shows which are equal.
	commits []string
}

var variablePatterns = []struct {
	pattern     *regexp.Regexp
	placeholder string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`), "<time>"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "<address>"},
	{regexp.MustCompile(`\b[0-9a-f]{64}\b`), "<sha256>"},
	{regexp.MustCompile(`\b[0-9a-f]{32}\b`), "<trace>"},
	{regexp.MustCompile(`\b[0-9a-f]{12,16}\b`), "<hash>"},
}

var commitPattern = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

// variableStringKeys have values that are random, name the user or the process, or are compressed blobs.
var variableStringKeys = strings.Fields("by worker claim call request_id inline")

// variableNumberKeys have values, at any depth, that depend on timing, on the length of a prompt, or on the number of
// mission.adopted events.
var variableNumberKeys = strings.Fields(
	"seconds longest_chain_seconds test_seconds testing remaining cost used tokens_used usd_used max_output seq message messages numbers")

// timingDependentKey is present or absent according to how long each task took.
const timingDependentKey = "on_longest_chain"

func (n *normalizer) addLiteral(literal, placeholder string) {
	n.literals = append(n.literals, literal, placeholder)
}

func (n *normalizer) normalizeText(text string) string {
	text = strings.NewReplacer(n.literals...).Replace(text)
	text = commitPattern.ReplaceAllStringFunc(text, n.normalizeCommit)
	for _, variable := range variablePatterns {
		text = variable.pattern.ReplaceAllStringFunc(text, func(match string) string {
			if strings.Contains(n.stableText, match) {
				return match
			}
			return variable.placeholder
		})
	}
	return text
}

func (n *normalizer) normalizeCommit(hash string) string {
	if strings.Contains(n.stableText, hash) {
		return hash
	}
	if !slices.Contains(n.commits, hash) {
		n.commits = append(n.commits, hash)
	}
	return fmt.Sprintf("<commit %d>", slices.Index(n.commits, hash)+1)
}

// normalizeJSON returns value as compact JSON, with its keys in their original order. path lists the keys above value.
func (n *normalizer) normalizeJSON(value gjson.Result, path ...string) string {
	var parts []string
	switch {
	case value.IsObject():
		value.ForEach(func(key, field gjson.Result) bool {
			if n.isReadOnly || key.Str != timingDependentKey {
				parts = append(parts, key.Raw+":"+n.normalizeJSON(field, append(path, key.Str)...))
			}
			return true
		})
		return "{" + strings.Join(parts, ",") + "}"
	case value.IsArray():
		for _, element := range value.Array() {
			parts = append(parts, n.normalizeJSON(element, path...))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.Type == gjson.Number:
		return n.normalizeNumber(value, path)
	case value.Type == gjson.String:
		return quoteJSON(n.normalizeString(value.Str, path))
	}
	return value.Raw
}

func (n *normalizer) normalizeNumber(value gjson.Result, path []string) string {
	isVariable := slices.ContainsFunc(path, func(key string) bool { return slices.Contains(variableNumberKeys, key) })
	if isVariable && !n.isReadOnly {
		return `"<number>"`
	}
	if strings.Contains(value.Raw, ".") {
		// The last digits of a sum depend on the architecture and on the order of its terms.
		return strconv.FormatFloat(value.Num, 'f', 6, 64)
	}
	return value.Raw
}

func (n *normalizer) normalizeString(text string, path []string) string {
	key := path[len(path)-1]
	if n.isReadOnly || text == "" || !slices.Contains(variableStringKeys, key) {
		return n.normalizeText(text)
	}
	if _, frontEnd, found := strings.Cut(text, " through "); found {
		return "<" + key + "> through " + frontEnd
	}
	return "<" + key + ">"
}

func quoteJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // encoding a string cannot fail
	return strings.TrimSpace(quoted.String())
}

// listJSONTypes returns "PATH: TYPE" for each scalar in value, sorted and without duplicates.
func listJSONTypes(value gjson.Result, path string) []string {
	if value.IsBool() {
		return []string{path + ": Boolean"}
	}
	if value.Type != gjson.JSON {
		return []string{path + ": " + value.Type.String()}
	}
	var types []string
	value.ForEach(func(key, child gjson.Result) bool {
		suffix := "[]"
		if value.IsObject() {
			suffix = "." + key.Str
		}
		types = append(types, listJSONTypes(child, path+suffix)...)
		return true
	})
	slices.Sort(types)
	return slices.Compact(types)
}
