package syntax

import "strings"

var assertionPrefixes = strings.Fields("assert expect should verify check debug_assert prop_assert")

// IsAssertion reports whether the token at index starts a check, or reports a failure, by the usual names for those.
func IsAssertion(tokens Tokens, index int) bool {
	word := tokens.At(index)
	switch word {
	case "assert", "raise", "throw":
		return true
	case "require":
		return tokens.At(index+1) == "."
	case "fail", "panic", "raises", "Fatal", "Fatalf", "Fail", "FailNow":
		return tokens.IsAt(index+1, "(", "!")
	case "Error", "Errorf":
		return tokens.At(index-1) == "." && tokens.At(index-2) != "fmt" && tokens.At(index+2) != ")"
	case "is", "not", "ok", "true", "false", "equal", "same", "deepEqual", "throws":
		return tokens.At(index-1) == "." && tokens.At(index+1) == "("
	}
	if !tokens.IsAt(index+1, "(", ".", "!") || strings.HasPrefix(word, "expected") || tokens.IsAt(index-1, "def", "fn", "func", "function", "void", "fun") {
		return false
	}
	for _, prefix := range assertionPrefixes {
		if len(word) >= len(prefix) && strings.EqualFold(word[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

// CountAssertions counts the indexes for which IsAssertion is true.
func CountAssertions(tokens Tokens) int {
	count := 0
	for i := range tokens {
		if tokens[i].Kind == Word && IsAssertion(tokens, i) {
			count++
		}
	}
	return count
}
