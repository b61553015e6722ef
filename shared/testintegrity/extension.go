package testintegrity

import (
	"regexp"
	"slices"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// extensionContext describes the position at which two versions of a test are compared.
type extensionContext struct {
	language syntax.Language
	depth    int
	// isTable is true in a statement that lists test cases.
	isTable bool
	// isTail is true if nothing of the test follows.
	isTail bool
}

// isExtension reports whether newUnit is oldUnit with more rows in its table, more assertions or subtests, or more
// statements at the end of a test. None of those can make a failing check pass.
func isExtension(language syntax.Language, oldUnit, newUnit *syntax.Unit) bool {
	return extendsStatement(oldUnit.Tokens, newUnit.Tokens, extensionContext{language: language, isTail: oldUnit.Kind == syntax.Test})
}

var (
	tableName    = regexp.MustCompile(`^(tests|\w*(Tests|_tests|[cC]ases|CASES|[tT]able)|TESTS|tts?|tcs|parametrize|each|for|struct|(Csv|Value)Source)$`)
	expectedName = regexp.MustCompile(`(?i)want|expect|golden|allow|skip|known|ignor|exclu|fail|broken|disabl|flaky|pending`)
)

func extendsStatement(before, after syntax.Tokens, context extensionContext) bool {
	if startsWithAssertion(before) || context.depth > syntax.MaxDepth {
		return before.Equal(after)
	}
	context.depth++
	isTail := context.isTail
	isExpectation := false
	for len(before) > 0 && len(after) > 0 && before[0].Text == after[0].Text {
		context.isTable = context.isTable || tableName.MatchString(before[0].Text)
		isExpectation = isExpectation || before[0].Kind == syntax.Word && expectedName.MatchString(before[0].Text)
		inner := context
		inner.isTable = context.isTable && !isExpectation
		inner.isTail = isTail && before[0].Span+1 >= len(before)
		if !before.Inside(0).Equal(after.Inside(0)) && !extendsGroup(before[0].Text, before.Inside(0), after.Inside(0), inner) {
			return false
		}
		before = before[min(before[0].Span+1, len(before)):]
		after = after[min(after[0].Span+1, len(after)):]
	}
	return len(before) == 0 && len(after) == 0
}

// extendsGroup compares the contents of a pair of brackets.
func extendsGroup(bracket string, before, after syntax.Tokens, context extensionContext) bool {
	rows := after.Split(",")
	// In the other languages, braces make a map, in which a new row can replace an old one.
	isList := bracket == "[" || bracket == "{" && (context.language == syntax.Go || context.language == syntax.Java)
	switch {
	case context.isTable && isList && after.Index(";") < 0 && len(rows) > 1:
		return insertsOnly(before.Split(","), rows, syntax.Tokens.Equal, func(syntax.Tokens, bool) bool { return true })
	case bracket != "{":
		return extendsStatement(before, after, context)
	}
	oldStatements := syntax.SplitStatements(context.language, before)
	context.isTable = false
	extends := func(oldStatement, newStatement syntax.Tokens) bool {
		inner := context
		inner.isTail = context.isTail && &oldStatement[0] == &oldStatements[len(oldStatements)-1][0]
		return extendsStatement(oldStatement, newStatement, inner)
	}
	return insertsOnly(oldStatements, syntax.SplitStatements(context.language, after), extends, func(statement syntax.Tokens, isAtEnd bool) bool {
		return isCheck(statement) || isAtEnd && context.isTail && !statement.IsAt(0, hoistedKeywords...) && !statement.Contains("break", "return", "yield")
	})
}

// hoistedKeywords start the statements that affect the code before them.
var hoistedKeywords = []string{"function", "async", "var", "fn", "use", "static", "defer", "#"}

// insertsOnly reports whether after is before, with some elements extended and with insertable elements between them.
func insertsOnly(before, after []syntax.Tokens, extends func(a, b syntax.Tokens) bool, isInsertable func(element syntax.Tokens, isAtEnd bool) bool) bool {
	for i, element := range after {
		hasSurplus := len(after)-i > len(before)
		switch {
		case len(before) > 0 && before[0].Equal(element):
			before = before[1:]
		case hasSurplus && isInsertable(element, len(before) == 0):
		case len(before) > 0 && extends(before[0], element):
			before = before[1:]
		default:
			return false
		}
	}
	return len(before) == 0
}

func startsWithAssertion(statement syntax.Tokens) bool {
	for i := 0; i < len(statement) && (statement[i].Kind == syntax.Word || statement.At(i) == "."); i++ {
		if syntax.IsAssertion(statement, i) {
			return true
		}
	}
	return false
}

// isCheck reports whether statement is an assertion or a subtest, and assigns to nothing.
func isCheck(statement syntax.Tokens) bool {
	isSubtest := slices.Contains(listSubtestIndexes(statement[:min(len(statement), 6)]), statement.Index("Run", "test"))
	isGoCheck := statement.At(0) == "if" && syntax.CountAssertions(statement) > 0
	return (isSubtest || isGoCheck || startsWithAssertion(statement)) && !statement.Contains("=", "return", "yield", "skip", "xfail")
}

// listSubtestIndexes returns the indexes of the methods in calls such as t.Run("name", f) and t.test("name", f).
func listSubtestIndexes(tokens syntax.Tokens) []int {
	var indexes []int
	for i := range tokens {
		if tokens.IsAt(i, "Run", "test") && tokens.At(i-1) == "." && tokens.IsAt(i-2, "t", "s", "suite") && tokens.At(i+1) == "(" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
