package loader

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// rule validates one value, or one entry of a list, and returns its canonical text.
type rule func(text string) (string, error)

// rules maps the names in spec tags to rules.
var rules = map[string]rule{
	"agent":    normalizeAgent,
	"branch":   validateBranch,
	"count":    newIntegerRule(0),
	"duration": newDurationRule(time.Millisecond),
	"env":      validateEnvEntry,
	"file":     normalizeFile,
	"gate":     normalizeGate,
	"id":       normalizeID,
	"model":    normalizeModel,
	"network":  normalizeNetworkEntry,
	"pattern":  normalizePattern,
	"positive": newIntegerRule(1),
	"review":   normalizeReview,
	"revision": validateRevision,
	"template": validateTemplate,
	"title":    func(text string) (string, error) { return toSingleLine(text), nil },
	"tokens":   normalizeTokens,
	"ttl":      newDurationRule(time.Second), // JetStream's minimum TTL
	"usd":      normalizeUSD,
	"version":  normalizeVersion,
}

var (
	envNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// invalidBranchPattern matches what git check-ref-format --branch rejects, and names that git would resolve to
	// another ref.
	invalidBranchPattern = regexp.MustCompile(`[\pC\pZ~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[./]$|^(@|HEAD)$|^refs/`)
)

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

func normalizeID(text string) (string, error) {
	text = strings.TrimSpace(text)
	if len(text) > spec.MaxIDBytes || strings.ContainsFunc(text, isUnprintable) {
		return "", fmt.Errorf("%s is not an id: an id is printable text of at most %d bytes", spec.QuoteText(text), spec.MaxIDBytes)
	}
	return text, nil
}

// curlyQuotedPattern matches a value in typographic quotes, which YAML treats as part of the value.
var curlyQuotedPattern = regexp.MustCompile(`^[“”„‘’].*[“”‘’]$`)

// cleanPath trims the newline of a block scalar, and non-breaking spaces from pasted text.
func cleanPath(text string) (string, error) {
	text = strings.Trim(text, "\n\u00a0")
	if curlyQuotedPattern.MatchString(text) {
		return "", fmt.Errorf(`%s is in curly quotes, which are not YAML syntax; use straight quotes`, spec.QuoteText(text))
	}
	return pathset.Clean(text)
}

func normalizeGate(text string) (string, error) {
	if strings.EqualFold(strings.TrimSpace(text), spec.NoGate) {
		return spec.NoGate, nil
	}
	return text, nil
}

func normalizePattern(text string) (string, error) {
	clean, err := cleanPath(text)
	if strings.HasPrefix(clean, "!") {
		return "", fmt.Errorf("%s: patterns cannot be negated; list what should match", spec.QuoteText(text))
	}
	return clean, err
}

func normalizeFile(text string) (string, error) {
	clean, err := cleanPath(text)
	if clean == "." || strings.Contains(clean, "*") {
		return "", fmt.Errorf("%s is not one file; put globs in affected_files", spec.QuoteText(text))
	}
	return clean, err
}

// validateTemplate accepts any text with a space, because a template may be a hint instead of a file name.
func validateTemplate(text string) (string, error) {
	if !strings.Contains(text, " ") && !filepath.IsLocal(strings.ReplaceAll(text, `\`, "/")) {
		return "", fmt.Errorf("%s is outside .muster/templates/", spec.QuoteText(text))
	}
	return text, nil
}

func validateBranch(text string) (string, error) {
	if invalidBranchPattern.MatchString(text) {
		return "", fmt.Errorf("%s is not a valid branch name; write one such as muster/my-change", spec.QuoteText(text))
	}
	return text, nil
}

func validateRevision(text string) (string, error) {
	if strings.HasPrefix(text, "-") || strings.ContainsFunc(text, isUnprintable) {
		return "", fmt.Errorf("%s is not a branch, tag or commit", spec.QuoteText(text))
	}
	return text, nil
}

// validateEnvEntry omits the value from its error, because it may be a secret.
func validateEnvEntry(text string) (string, error) {
	if name, _, _ := strings.Cut(text, "="); !envNamePattern.MatchString(name) {
		return "", fmt.Errorf("%s is not a valid variable name; write NAME or NAME=value", spec.QuoteText(name))
	}
	return text, nil
}

func normalizeAgent(text string) (string, error) {
	kind, command, hasCommand := strings.Cut(text, ":")
	kind = strings.ToLower(strings.TrimSpace(kind))
	command = strings.TrimSpace(command)
	switch {
	case kind == "acp" && command != "":
		return "acp:" + command, nil
	case !hasCommand && slices.Contains([]string{spec.BuiltinAgent, spec.ClaudeAgent, spec.CodexAgent}, kind):
		return kind, nil
	}
	return "", fmt.Errorf("%s is not builtin, claude, codex or acp:COMMAND", spec.QuoteText(text))
}

func normalizeModel(text string) (string, error) {
	provider, name, hasName := strings.Cut(strings.TrimSpace(text), "/")
	provider = strings.ToLower(provider)
	switch {
	case provider == spec.AutoModel && !hasName:
		return spec.AutoModel, nil
	case (provider == "anthropic" || provider == "openai") && name != "" && !strings.ContainsFunc(name, isUnprintable):
		return provider + "/" + name, nil
	}
	return "", fmt.Errorf("%s is not auto, anthropic/MODEL or openai/MODEL", spec.QuoteText(text))
}

func normalizeReview(text string) (string, error) {
	if strings.EqualFold(strings.TrimSpace(text), spec.NoReview) {
		return spec.NoReview, nil
	}
	model, err := normalizeModel(text)
	if err != nil {
		return "", fmt.Errorf("%s is not auto, none, anthropic/MODEL or openai/MODEL", spec.QuoteText(text))
	}
	return model, nil
}

func normalizeVersion(text string) (string, error) {
	if version, ok := spec.ParseNumber(text); !ok || version != 1 {
		return "", fmt.Errorf("%s is not supported: this release reads version 1", spec.QuoteText(text))
	}
	return "1", nil
}

func newIntegerRule(minimum float64) rule {
	return func(text string) (string, error) {
		n, ok := spec.ParseNumber(text)
		if !ok || n != math.Trunc(n) || n < minimum || n > math.MaxInt32 {
			return "", fmt.Errorf("%s is not an integer from %v to %d", spec.QuoteText(text), minimum, math.MaxInt32)
		}
		return strconv.Itoa(int(n)), nil
	}
}

func newDurationRule(minimum time.Duration) rule {
	return func(text string) (string, error) {
		if _, bare := spec.ParseNumber(text); bare {
			return "", fmt.Errorf("%s has no unit; add s, m or h, as in 30m", spec.QuoteText(text))
		}
		d, err := spec.ParseDuration(text)
		switch {
		case err != nil:
			return "", fmt.Errorf("%s is not a duration such as 90s, 30m or 48h", spec.QuoteText(text))
		case d < minimum:
			return "", fmt.Errorf("%s is too short: the minimum is %v", spec.QuoteText(text), minimum)
		}
		return d.String(), nil
	}
}

func normalizeTokens(text string) (string, error) {
	n, err := spec.ParseTokens(text)
	return fmt.Sprint(n), err
}

func normalizeUSD(text string) (string, error) {
	n, err := spec.ParseUSD(text)
	return fmt.Sprint(n), err
}

// normalizeNetworkEntry validates one entry of the key network.
func normalizeNetworkEntry(text string) (string, error) {
	entry, err := allowlist.ParseEntry(text)
	if err != nil {
		return "", err
	}
	return entry.String(), nil
}
