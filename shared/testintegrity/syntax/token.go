// Package syntax divides source files into tokens, and test files into units: tests, suites, imports, declarations and
// other statements.
//
// It is not a parser. It knows each language's comments, literals, brackets and statement boundaries, which is enough to
// compare two versions of a test regardless of formatting. It accepts any input, in linear time.
package syntax

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// Language selects the lexical rules and the conventions for tests. It is empty for a language that this package lacks.
type Language string

// The languages. JavaScript includes TypeScript, and Kotlin includes Groovy.
const (
	Go         Language = "go"
	JavaScript Language = "javascript"
	Python     Language = "python"
	Rust       Language = "rust"
	Java       Language = "java"
	Kotlin     Language = "kotlin"
)

var languageByExtension = map[string]Language{
	".go": Go, ".py": Python, ".rs": Rust, ".java": Java, ".kt": Kotlin, ".kts": Kotlin, ".gradle": Kotlin,
	".js": JavaScript, ".jsx": JavaScript, ".mjs": JavaScript, ".cjs": JavaScript,
	".ts": JavaScript, ".tsx": JavaScript, ".mts": JavaScript, ".cts": JavaScript,
}

// DetectLanguage returns the language of the file at filePath.
func DetectLanguage(filePath string) Language { return languageByExtension[path.Ext(filePath)] }

// MaxDepth bounds recursion into brackets. Deeper groups are compared as plain tokens.
const MaxDepth = 40

// TokenKind classifies a token.
type TokenKind uint8

// The kinds of token. A Word is an identifier, a keyword or a number.
const (
	Operator TokenKind = iota
	Word
	String
)

// Token is one lexical element. Statement ends that a language implies are ";" tokens, and Python's blocks are in braces.
type Token struct {
	// Text has double quotes if the token is a string, whichever quotes the source has.
	Text string
	Kind TokenKind
	Line int
	// Start and End are byte offsets. They are equal for an implied token.
	Start, End int
	// Span is the distance from an opening bracket to its closing bracket, and 0 for any other token.
	Span int
}

// Tokens is a sequence of tokens.
type Tokens []Token

// At returns the text of the token at index, or "" if index is out of range.
func (t Tokens) At(index int) string {
	if index < 0 || index >= len(t) {
		return ""
	}
	return t[index].Text
}

// IsAt reports whether the token at index is one of texts.
func (t Tokens) IsAt(index int, texts ...string) bool { return slices.Contains(texts, t.At(index)) }

// Inside returns the tokens between the opening bracket at index and its closing bracket, or nil if there is no such pair.
func (t Tokens) Inside(index int) Tokens {
	if index < 0 || index >= len(t) || t[index].Span == 0 || index+t[index].Span >= len(t) {
		return nil
	}
	return t[index+1 : index+t[index].Span]
}

// TopLevel yields the indexes of the tokens outside brackets. It includes opening brackets, and not closing ones.
func (t Tokens) TopLevel() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(t); i += t[i].Span + 1 {
			if !yield(i) {
				return
			}
		}
	}
}

// Index returns the index of the first top-level token that is one of texts, or -1.
func (t Tokens) Index(texts ...string) int {
	for i := range t.TopLevel() {
		if t.IsAt(i, texts...) {
			return i
		}
	}
	return -1
}

// LastIndex returns the index of the last top-level token that equals text, or -1.
func (t Tokens) LastIndex(text string) int {
	last := -1
	for i := range t.TopLevel() {
		if t[i].Text == text {
			last = i
		}
	}
	return last
}

// Contains reports whether a token at any depth is one of texts.
func (t Tokens) Contains(texts ...string) bool {
	return slices.ContainsFunc(t, func(token Token) bool { return slices.Contains(texts, token.Text) })
}

// Split returns the non-empty parts between the top-level occurrences of separator.
func (t Tokens) Split(separator string) []Tokens {
	var parts []Tokens
	start := 0
	for i := range t.TopLevel() {
		if t[i].Text == separator {
			parts = append(parts, t[start:i])
			start = i + 1
		}
	}
	return slices.DeleteFunc(append(parts, t[start:]), func(part Tokens) bool { return len(part) == 0 })
}

// Equal reports whether both sequences have the same texts.
func (t Tokens) Equal(other Tokens) bool {
	return slices.EqualFunc(t, other, func(a, b Token) bool { return a.Text == b.Text })
}

// String joins the texts with spaces.
func (t Tokens) String() string {
	texts := make([]string, len(t))
	for i, token := range t {
		texts[i] = token.Text
	}
	return strings.Join(texts, " ")
}
