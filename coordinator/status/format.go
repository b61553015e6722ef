package status

import (
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// FormatTokens formats a token count with thousands separators.
func FormatTokens(count int64) string { return message.NewPrinter(language.English).Sprint(count) }

// FormatDollars formats an amount with two decimals, or with four if it is less than a cent.
func FormatDollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "$" + strconv.FormatFloat(usd, 'f', 4, 64)
	}
	return "$" + strconv.FormatFloat(usd, 'f', 2, 64)
}

// FormatCost formats a token count, followed by its price unless usd is zero.
func FormatCost(tokens int64, usd float64) string {
	if usd == 0 {
		return FormatTokens(tokens) + " tokens"
	}
	return FormatTokens(tokens) + " tokens for " + FormatDollars(usd)
}

// FormatLimits formats the limits of a budget. A limit of zero is omitted.
func FormatLimits(tokens int64, usd float64) string {
	var limits []string
	if tokens > 0 {
		limits = append(limits, FormatTokens(tokens)+" tokens")
	}
	if usd > 0 {
		limits = append(limits, FormatDollars(usd))
	}
	return strings.Join(limits, " or ")
}

// FormatCount formats a count and its noun, which takes the suffix "s" unless count is 1.
func FormatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
