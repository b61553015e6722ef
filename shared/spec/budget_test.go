package spec

import "testing"

func TestParseBudget(t *testing.T) {
	for text, expected := range map[string]Budget{
		"2M": {Tokens: 2e6}, "500k": {Tokens: 5e5}, "2_000_000": {Tokens: 2e6}, "1.1m": {Tokens: 11e5}, "1e6": {Tokens: 1e6},
		"$5": {USD: 5}, "5usd": {USD: 5}, "$.5": {USD: .5}, "2M,$5": {2e6, 5}, "$5,500k": {5e5, 5}, "5 USD, 2000": {2000, 5},
	} {
		actual, err := ParseBudget(text)
		if actual != expected || err != nil {
			t.Errorf("ParseBudget(%q) = %v, %v; expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{
		"", "0", "$0", "-1", "1.5", "lots", "NaN", "$inf", "0x10", "1e30", "2M,", "1M,2M", "$1,$2", "$1,500", "2,50usd", "2,000", "$2k",
	} {
		if actual, err := ParseBudget(text); err == nil {
			t.Errorf("ParseBudget(%q) = %v", text, actual)
		}
	}
}
