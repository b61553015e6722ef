package pathset

import (
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	globSyntax  = "*?[{"
	classSyntax = `\[[!^]?\]?[^\]]*\]`
)

var (
	tokenPattern        = regexp.MustCompile(`(?s)` + classSyntax + `|.`)
	braceOrClassPattern = regexp.MustCompile(classSyntax + `|[{,}]`)
	braceEscaper        = strings.NewReplacer(`\`, `\\`, `{`, `\{`, `}`, `\}`)
)

// IsLiteral reports whether a pattern has no glob syntax.
func IsLiteral(pattern string) bool { return !strings.ContainsAny(pattern, globSyntax) }

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// expandBraces returns the alternatives of a pattern's braces. ok is false if they exceed maxPatternBytes.
func expandBraces(pattern string) (alternatives []string, ok bool) {
	remainingBytes := maxPatternBytes
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[len(pending)-1]
		choices := expandFirstBraces(next)
		pending = append(pending[:len(pending)-1], choices...)
		if choices != nil {
			continue
		}
		remainingBytes -= max(len(next), 1)
		if remainingBytes < 0 {
			return nil, false
		}
		alternatives = append(alternatives, next)
	}
	return alternatives, true
}

// expandFirstBraces expands the first pair of braces, or returns nil if there is none.
func expandFirstBraces(pattern string) []string {
	if !strings.Contains(pattern, "{") {
		return nil
	}
	var separators []int // offsets of the pair's braces and of its top-level commas
	depth := 0
	for _, span := range braceOrClassPattern.FindAllStringIndex(pattern, -1) {
		c := pattern[span[0]]
		if c == '{' {
			depth++
		}
		if depth == 1 && c != '[' {
			separators = append(separators, span[0])
		}
		if c != '}' || depth == 0 {
			continue
		}
		depth--
		if depth == 0 {
			choices := make([]string, len(separators)-1)
			for i := range choices {
				choices[i] = pattern[:separators[0]] + pattern[separators[i]+1:separators[i+1]] + pattern[span[1]:]
			}
			return choices
		}
	}
	return nil
}

// matchName reports whether one element of a pattern, after brace expansion, matches name.
func matchName(element, name string) bool {
	return element == name || !IsLiteral(element) && doublestar.MatchUnvalidated(braceEscaper.Replace(element), name)
}

// elementsIntersect reports whether some name matches both elements.
func elementsIntersect(a, b string) bool {
	if affixesDiffer(a, b) {
		return false
	}
	if matchName(a, b) || matchName(b, a) {
		return true
	}
	if IsLiteral(a) || IsLiteral(b) {
		return false
	}
	return sequencesIntersect(tokenPattern.FindAllString(a, -1), tokenPattern.FindAllString(b, -1), "*", "*", tokensIntersect)
}

// affixesDiffer is a fast check that the literal prefixes or suffixes of two elements exclude a common match.
func affixesDiffer(a, b string) bool {
	startA := getLiteralPrefix(a)
	startB := getLiteralPrefix(b)
	endA := getLiteralSuffix(a)
	endB := getLiteralSuffix(b)
	return !strings.HasPrefix(startA, startB) && !strings.HasPrefix(startB, startA) ||
		!strings.HasSuffix(endA, endB) && !strings.HasSuffix(endB, endA)
}

// getLiteralSuffix returns the text after an element's last glob syntax.
func getLiteralSuffix(element string) string { return element[strings.LastIndexAny(element, "*?]")+1:] }

// tokensIntersect reports whether some character matches two tokens: each a character, "?" or a class. Where two sets
// of ranges intersect, they do so at or next to the end of a range.
func tokensIntersect(a, b string) bool {
	for _, end := range a + b {
		for r := end - 1; r <= end+1; r++ {
			if matchName(a, string(r)) && matchName(b, string(r)) {
				return true
			}
		}
	}
	return false
}

// sequencesIntersect reports whether some sequence matches both a and b. starA and starB match any run of items, and
// every other entry matches one item. It is used for the elements of paths and for the characters of names.
func sequencesIntersect(a, b []string, starA, starB string, itemsIntersect func(x, y string) bool) bool {
	// At step i, row[j] is true if some sequence advances a to position i and b to position j.
	row := make([]bool, len(b)+1)
	next := make([]bool, len(b)+1)
	row[0] = true
	for i := 0; ; i++ {
		for j, reached := range row {
			inA := i < len(a)
			inB := j < len(b)
			switch {
			case !reached:
			case inA && a[i] == starA, inB && b[j] == starB:
				next[j] = true
				if inB {
					row[j+1] = true
				}
			case inA && inB && itemsIntersect(a[i], b[j]):
				next[j+1] = true
			}
		}
		if i == len(a) {
			return row[len(b)]
		}
		row, next = next, row
		clear(next)
	}
}
