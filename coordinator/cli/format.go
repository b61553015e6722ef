package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/muster/muster/coordinator/status"
)

// escapeControlCharacters makes text safe for a terminal. It escapes control characters other than newline and tab, and
// invisible characters, which could hide text from a reviewer. It keeps the joiners that some scripts require.
func escapeControlCharacters(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if needsEscape(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func needsEscape(r rune) bool {
	if unicode.IsControl(r) {
		return r != '\n' && r != '\t'
	}
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}

// toSingleLine escapes text and collapses its whitespace, so that it cannot start a line or a table column.
func toSingleLine(text string) string {
	return strings.Join(strings.Fields(escapeControlCharacters(text)), " ")
}

// quoteShellWord quotes text, if necessary, for a command line that the user may copy.
func quoteShellWord(text string) string {
	needsQuotes := strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:", r)
	})
	if !needsQuotes {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// formatRepoSuffix returns " of REPO", or "" for the unnamed repository of a single-repository mission.
func formatRepoSuffix(repo string) string {
	if repo == "" {
		return ""
	}
	return " of " + repo
}

func formatSpending(spending status.Spending) string {
	return status.FormatCost(spending.Tokens.Used, spending.USD.Used)
}

func formatLimits(spending status.Spending) string {
	return status.FormatLimits(spending.Tokens.Budget, spending.USD.Budget)
}

func formatSize(byteCount int64) string {
	if byteCount < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(byteCount)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(byteCount)/(1<<20))
}

// formatSeconds rounds to 100 ms below 10 s, and to whole seconds otherwise.
func formatSeconds(seconds float64) string {
	duration := time.Duration(seconds * float64(time.Second))
	if duration < 10*time.Second {
		return duration.Round(100 * time.Millisecond).String()
	}
	return duration.Round(time.Second).String()
}
