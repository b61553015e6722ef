package spec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// These limits keep budgets exact as floats, and prevent overflow when they are summed or converted to smaller units.
const (
	// MaxTokens is the largest token budget.
	MaxTokens = 1e15
	maxUSD    = 1e9
)

var (
	numberPattern          = regexp.MustCompile(`^(\d+(_\d+)*|\d{1,3}(,\d{3})+|\.\d+)(\.\d+)?([eE][-+]?\d+)?$`)
	currencyPattern        = regexp.MustCompile(`(?i)^\$\s*|\s*(\$|usd)$`)
	ambiguousAmountPattern = regexp.MustCompile(`(?i)^\$?\d{1,3},\d{1,3}(\.\d+)?\s*(usd)?$`)
	// groupedDigitsPattern matches a number with too many commas to be a token amount followed by a dollar amount.
	groupedDigitsPattern  = regexp.MustCompile(`^\d{1,3}(,\d{3}){2,}$`)
	magnitudeReplacer     = strings.NewReplacer("k", "e3", "m", "e6", "b", "e9", " ", "")
	digitSeparatorRemover = strings.NewReplacer("_", "", ",", "")
)

// ParseBudget parses tokens (2M, 500k, 2_000_000), dollars ($5, 5usd), or both, separated by a comma.
func ParseBudget(text string) (Budget, error) {
	var b Budget
	if groupedDigitsPattern.MatchString(strings.TrimSpace(text)) {
		text = digitSeparatorRemover.Replace(text)
	}
	if ambiguousAmountPattern.MatchString(strings.TrimSpace(text)) {
		return b, fmt.Errorf("%s is ambiguous: it could be one amount or two; write an amount without commas", QuoteText(text))
	}
	for part := range strings.SplitSeq(text, ",") {
		var err error
		part = strings.TrimSpace(part)
		switch {
		case currencyPattern.MatchString(part) && b.USD == 0:
			b.USD, err = ParseUSD(part)
		case !currencyPattern.MatchString(part) && b.Tokens == 0:
			b.Tokens, err = ParseTokens(part)
		default:
			err = fmt.Errorf("%s is not tokens, dollars, or one of each, as in 2M,5usd", QuoteText(text))
		}
		if err != nil {
			return Budget{}, err
		}
	}
	return b, nil
}

// ParseNumber parses a non-negative decimal number. Leading zeros do not make it octal.
func ParseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseFloat(digitSeparatorRemover.Replace(text), 64)
	return n, err == nil && numberPattern.MatchString(text)
}

// ParseTokens parses a token count such as 500k. It rejects zero, which in a Budget means unlimited.
func ParseTokens(text string) (int64, error) {
	n, ok := ParseNumber(magnitudeReplacer.Replace(strings.ToLower(text)))
	if !ok || n < 1 || n > MaxTokens || n != math.Trunc(n) {
		return 0, fmt.Errorf("%s is not a number of tokens above zero, such as 500k or 2M", QuoteText(text))
	}
	return int64(n), nil
}

// ParseUSD parses a dollar amount such as $20. It rejects zero, which in a Budget means unlimited.
func ParseUSD(text string) (float64, error) {
	n, ok := ParseNumber(currencyPattern.ReplaceAllString(text, ""))
	if !ok || n <= 0 || n > maxUSD {
		return 0, fmt.Errorf("%s is not an amount of dollars above zero, such as $20 or 2.50usd", QuoteText(text))
	}
	return n, nil
}
