package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"strings"
)

// standardTerms maps the words that names and comments must not use to their replacements.
var standardTerms = map[string]string{
	"folder":     "directory",
	"folders":    "directories",
	"patience":   "timeout",
	"wanted":     "expected, required or requested",
	"insist":     "retry",
	"outlast":    "outlive",
	"outlasts":   "outlives",
	"eventually": "waitUntil",
	"furnish":    "prepare",
	"shelf":      "store",
	"fate":       "state",
	"setback":    "failure",
	"inquiry":    "bisection",
	"mend":       "fix",
	"mended":     "fixed",
	"spoiled":    "corrupt",
	"tally":      "counter",
	"nobody":     "no process, no caller or no user",
}

var (
	// wordPattern splits prose and camel case into words.
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+`)
	// quotedPattern matches the literal text that a comment quotes.
	quotedPattern = regexp.MustCompile("`[^`]*`|\"[^\"]*\"")
)

// checkVocabulary reports the words of standardTerms in comments and identifiers. It skips the
// right side of a selector, which is checked at its declaration or belongs to a library.
func checkVocabulary(file *ast.File) []violation {
	var violations []violation
	checkText := func(position token.Pos, text string) {
		for _, word := range wordPattern.FindAllString(text, -1) {
			if term, found := standardTerms[strings.ToLower(word)]; found {
				violations = append(violations, violation{position, fmt.Sprintf("%q is not a standard term: use %s", word, term)})
			}
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			checkText(comment.Pos(), quotedPattern.ReplaceAllString(comment.Text, ""))
		}
	}
	selected := map[*ast.Ident]bool{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
		case *ast.Ident:
			if !selected[node] {
				checkText(node.Pos(), node.Name)
			}
		}
	}
	return violations
}
