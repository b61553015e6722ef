package truncate

import (
	"strings"
	"testing"
	"unicode"
)

func TestTruncation(t *testing.T) {
	longLine := strings.Repeat("x", maxFirstLineBytes-1)
	for name, testCase := range map[string]struct{ actual, expected string }{
		"Runes at the limit":           {Runes("éèê", 3), "éèê"},
		"Runes over the limit":         {Runes("éèêë", 3), "éè…"},
		"RunesWithDots at the limit":   {RunesWithDots("é bcde", 6), "é bcde"},
		"RunesWithDots over the limit": {RunesWithDots("éa bcde", 6), "éa..."},
		"Middle with invalid UTF-8":    {Middle("a\xffb", 3), "a?b"},
		"Middle over the limit":        {Middle("ab"+longLine+"cdef", len(omissionMarker)+6), "ab" + omissionMarker + "cdef"},
		"Middle with a tiny limit":     {Middle("abc", 2), omissionMarker},
		"KeepPrefix under the limit":   {KeepPrefix("a", 2, ""), "a"},
		"KeepPrefix splits a rune":     {KeepPrefix("aé", 2, ""), "a"},
		"KeepSuffix under the limit":   {KeepSuffix("a", 2, "?"), "a"},
		"KeepSuffix splits a rune":     {KeepSuffix("éa", 2, "?"), "?a"},
		"KeepFirstLine of one line":    {KeepFirstLine("\nmake\n"), "make"},
		"KeepFirstLine of two lines":   {KeepFirstLine("make\nmake install"), "make …"},
		"KeepFirstLine of a long line": {KeepFirstLine(longLine + "é"), longLine + " …"},
		"ToSingleLine":                 {ToSingleLine(" a\n\tb ", unicode.IsSpace), "a b"},
	} {
		if testCase.actual != testCase.expected {
			t.Errorf("%s returned %q, expected %q", name, testCase.actual, testCase.expected)
		}
	}
}
