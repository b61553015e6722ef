package testintegrity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// marker is a construct that can keep a test from running or from failing. A change is judged by the markers that it adds.
type marker struct {
	// description is shown to users. condition is the code that decides whether the marker applies.
	description, condition string
	line                   int
}

// findAddedMarker returns the first of newMarkers that oldMarkers does not have as often.
func findAddedMarker(oldMarkers, newMarkers []marker) (marker, bool) {
	counts := map[marker]int{}
	for _, m := range oldMarkers {
		counts[marker{description: m.description, condition: m.condition}]++
	}
	for _, m := range newMarkers {
		key := marker{description: m.description, condition: m.condition}
		counts[key]--
		if counts[key] < 0 {
			return m, true
		}
	}
	return marker{}, false
}

// markerScanner collects the markers in one unit.
type markerScanner struct {
	language syntax.Language
	// skippingHelpers are the names of the declarations that skip the test that uses them.
	skippingHelpers map[string]bool
	// lastAssertionStart is the byte offset of the unit's last assertion.
	lastAssertionStart int
	markers            []marker
}

// blockContext describes what encloses a token.
type blockContext struct {
	// depth counts brackets, and functionDepth counts functions other than subtests.
	depth, functionDepth int
	// condition is the header of the nearest if statement.
	condition syntax.Tokens
	isInTest  bool
}

// listMarkers returns the markers in unit, without those of its suite.
func listMarkers(language syntax.Language, unit *syntax.Unit, skippingHelpers map[string]bool) []marker {
	s := &markerScanner{language: language, skippingHelpers: skippingHelpers}
	for i, token := range unit.Tokens {
		if token.Kind == syntax.Word && syntax.IsAssertion(unit.Tokens, i) {
			s.lastAssertionStart = token.Start
		}
	}
	for _, condition := range unit.Conditions {
		s.markers = append(s.markers, marker{description: condition, line: unit.Line})
	}
	if unit.Kind == syntax.Effect && unit.Tokens.IsAt(0, "return", "if") && unit.Tokens.Contains("return") {
		s.markers = append(s.markers, marker{description: "an early return", line: unit.Line})
	}
	s.scanBlock(unit.Tokens, blockContext{isInTest: unit.Kind == syntax.Test})
	return s.markers
}

func (s *markerScanner) scanBlock(tokens syntax.Tokens, context blockContext) {
	headerStart := 0
	for i := range tokens.TopLevel() {
		if description := s.describeMarker(tokens, i, context); description != "" {
			s.markers = append(s.markers, marker{description, formatCondition(tokens, i, context), tokens[i].Line})
		}
		if tokens[i].Span > 0 && context.depth < syntax.MaxDepth {
			s.scanBlock(tokens.Inside(i), s.enterBracket(tokens[headerStart:i], tokens[i], context))
		}
		if tokens.IsAt(i, ";", "{") {
			headerStart = min(i+tokens[i].Span+1, len(tokens))
		}
	}
}

// formatCondition returns the enclosing condition and, for a conditional decorator, its first argument.
func formatCondition(tokens syntax.Tokens, index int, context blockContext) string {
	const maxTokens = 64
	condition := context.condition[:min(len(context.condition), maxTokens)].String()
	arguments := tokens.Inside(index + 1)
	if tokens.At(index+1) == "(" && len(arguments) > 0 && (arguments[0].Kind != syntax.String || tokens.At(index-1) == "@") {
		condition += arguments[:min(len(arguments), maxTokens)].String()
	}
	return condition
}

func (s *markerScanner) enterBracket(header syntax.Tokens, bracket syntax.Token, context blockContext) blockContext {
	context.depth++
	if bracket.Text != "{" {
		return context
	}
	last := len(header) - 1
	switch {
	case header.IsAt(0, "if", "elif", "else"):
		context.condition = header
	case s.language == syntax.Go && header.Contains("testing"), s.language == syntax.JavaScript && context.functionDepth > 0 && header.Contains("t"):
		context.functionDepth = 1
	case header.IsAt(last, "=>", "->") && s.language != syntax.Rust, header.IsAt(last, "|", "||"), header.Index("func", "function", "def", "fn", "fun", "void", "public") >= 0:
		context.functionDepth++
	}
	return context
}

// describeMarker returns "" unless a marker starts at index.
func (s *markerScanner) describeMarker(tokens syntax.Tokens, index int, context blockContext) string {
	token := tokens[index]
	switch {
	case token.Kind == syntax.String && s.language == syntax.JavaScript && isJavaScriptOption(tokens, index, context):
		return "the option " + token.Text
	case token.Kind != syntax.Word:
		return ""
	case s.skippingHelpers[token.Text] && !tokens.IsAt(index-1, "func", "def", "function", "fn"), isSkip(s.language, tokens, index, context):
		return "`" + token.Text + "`"
	case token.Start < s.lastAssertionStart && isEarlyExit(tokens, index, context):
		return "an early " + token.Text
	case tokens.IsAt(index, "if", "while", "for") && isConstantFalse(tokens[index+1:]):
		return "a condition that is never true"
	case tokens.IsAt(index, "catch", "except") && swallowsFailures(s.language, tokens, index):
		return "a handler that swallows failures"
	case isSuccessfulExit(tokens, index):
		return "an exit with code 0"
	}
	return ""
}

var (
	skipHelperName   = regexp.MustCompile(`^(?i:(maybe_?)?skip)`)
	skipDecorator    = regexp.MustCompile(`(?i)skip|ignore|disable|xfail`)
	pythonSkipNames  = strings.Fields("skipif skipIf skipUnless skipTest SkipTest xfail expectedFailure importorskip __test__ __unittest_skip__ suppress load_tests")
	neutralPytestTag = strings.Fields("parametrize usefixtures filterwarnings asyncio anyio trio timeout django_db")
	javaSkipName     = regexp.MustCompile(`^(Ignore|(Disabled|Enabled)\w*|Tags?|Category|assum(e|ing)[A-Z]\w*|(Skip|TestAborted|AssumptionViolated)Exception)$`)
	javaScriptSkips  = strings.Fields("skip todo only failing fails fixme skipIf runIf")
	ginkgoSkips      = strings.Fields("XIt PIt FIt XDescribe PDescribe FDescribe XContext PContext FContext XEntry PEntry FEntry Goexit")
)

func isSkip(language syntax.Language, tokens syntax.Tokens, index int, context blockContext) bool {
	word := tokens[index].Text
	switch language {
	case syntax.Go:
		arguments := tokens.Inside(index + 1)
		isMethod := tokens.IsAt(index, "Skip", "Skipf", "SkipNow") && tokens.At(index+1) == "(" && (len(arguments) == 0 || arguments.At(0)[0] > '9' || arguments[0].Kind == syntax.String)
		return isMethod || slices.Contains(ginkgoSkips, word) || skipHelperName.MatchString(word) && arguments.At(0) == "t"
	case syntax.JavaScript:
		return isJavaScriptSkip(tokens, index, context)
	case syntax.Python:
		return isPythonSkip(tokens, index, context)
	case syntax.Rust:
		isCondition := word == "cfg" && tokens.Inside(index+1).String() != "test" || word == "cfg_attr" && tokens.Inside(index+1).Contains("ignore", "should_panic", "test")
		return isCondition || word == "catch_unwind" || index == 0 && context.depth == 1 && tokens.IsAt(index, "ignore", "should_panic") && !tokens.IsAt(1, "(", ":") ||
			word == "should_panic"
	}
	isAttribute := context.functionDepth == 0 && tokens.IsAt(index, "expected", "expectedExceptions", "enabled") && tokens.At(index+1) == "="
	isUse := tokens.IsAt(index-1, "@", "new") || tokens.At(index-1) == "." && context.functionDepth == 0 || word[0] == 'a' || strings.HasSuffix(word, "Exception")
	return isAttribute || isUse && javaSkipName.MatchString(word) || word == "abort" && !tokens.IsAt(index-1, ".") || word == "Assumptions"
}

func isJavaScriptSkip(tokens syntax.Tokens, index int, context blockContext) bool {
	word := tokens[index].Text
	switch {
	case tokens.IsAt(index, "xit", "xtest", "xspecify", "xdescribe", "xcontext", "pending"):
		return tokens.At(index+1) == "(" && tokens.At(index-1) != "."
	case syntax.IsJavaScriptTestFunction(word):
		arguments := tokens.Inside(index + 1)
		hasOptionsVariable := arguments.At(1) == "," && arguments.At(3) == "," && arguments[2].Kind == syntax.Word && arguments.IsAt(4, "(", "async", "function")
		return hasOptionsVariable || isFocusFunction(tokens, index) || tokens.At(index+1) == "[" || tokens.At(index+1) == "." && tokens.At(index+2) == "fail"
	case !slices.Contains(javaScriptSkips, word):
		return false
	case tokens.At(index-1) == ".":
		return syntax.IsJavaScriptTestFunction(tokens.At(index-2)) || tokens.IsAt(index-2, "this", "t", "ctx", "context", "testInfo", "concurrent", "serial", "sequential")
	}
	return isJavaScriptOption(tokens, index, context) || word == "skip" && tokens.At(index+1) == "(" && tokens.At(index-1) != "function"
}

func isFocusFunction(tokens syntax.Tokens, index int) bool {
	arguments := tokens.Inside(index + 1)
	return tokens.IsAt(index, "fit", "fdescribe") && tokens.At(index-1) != "." && len(arguments) > 0 && arguments[0].Kind == syntax.String
}

// isJavaScriptOption reports whether index is the key of an option such as {skip: true} in the call that defines a test.
func isJavaScriptOption(tokens syntax.Tokens, index int, context blockContext) bool {
	isKey := tokens.IsAt(index-1, "", ",") && tokens.IsAt(index+1, ":", ",", "") && (tokens.At(index+2) != "false" || !tokens.IsAt(index+3, "", ","))
	return isKey && context.depth == 2 && context.functionDepth == 0 && slices.Contains(javaScriptSkips, strings.Trim(tokens[index].Text, `"`))
}

func isPythonSkip(tokens syntax.Tokens, index int, context blockContext) bool {
	word := tokens[index].Text
	isQualified := tokens.At(index-1) == "."
	switch {
	case slices.Contains(pythonSkipNames, word):
		return true
	case word == "yield":
		return context.functionDepth == 1 && context.isInTest // unittest does not run the body of a generator
	case word == "parametrize":
		return tokens.Inside(index+1).At(2) == "[" && tokens.Inside(index+1).At(3) == "]"
	case isQualified && tokens.At(index-2) == "mark":
		return !slices.Contains(neutralPytestTag, word)
	case tokens.At(index-1) == "@":
		return skipDecorator.MatchString(word)
	}
	return word == "skip" && (isQualified && tokens.IsAt(index-2, "pytest", "unittest") || !isQualified && tokens.At(index+1) == "(" && context.depth > 0)
}

// isEarlyExit reports whether index leaves the test, or an iteration of its loop, without reporting a failure.
func isEarlyExit(tokens syntax.Tokens, index int, context blockContext) bool {
	if context.functionDepth != 1 || !tokens.IsAt(index, "return", "continue", "break") {
		return false
	}
	// A return that follows a failure in its own branch, or that returns an assertion, hides nothing.
	const maxDistance = 200
	nearby := tokens[max(index-maxDistance, 0):min(index+maxDistance, len(tokens))]
	isBranch := len(context.condition) > 0 && context.condition[len(context.condition)-1].End >= tokens[0].Start-maxDistance
	if isBranch && (syntax.CountAssertions(nearby) > 0 || nearby.Contains("err", "Err")) {
		return false
	}
	value := tokens[index+1 : min(index+maxDistance, len(tokens))]
	if end := value.Index(";"); end >= 0 {
		value = value[:end]
	}
	return syntax.CountAssertions(value) == 0 && !value.Contains("err", "Err")
}

func isConstantFalse(condition syntax.Tokens) bool {
	if condition.At(0) == "(" && !condition.IsAt(condition[0].Span+1, "==", "!=", "<", ">", ".") {
		condition = condition.Inside(0)
	}
	if condition.IsAt(0, "!", "not") {
		return condition.IsAt(1, "true", "True", "1") && condition.IsAt(2, "", "{", ":")
	}
	return condition.IsAt(0, "false", "False", "0", "None", "null", "undefined") && condition.IsAt(1, "", "{", ":", "&&", "and")
}

// swallowsFailures reports whether the handler at index catches the failure of an assertion before it, and reports none.
func swallowsFailures(language syntax.Language, tokens syntax.Tokens, index int) bool {
	const maxTokens = 400
	handler := tokens[index+1 : min(index+maxTokens, len(tokens))]
	headerEnd := handler.Index("{", ";")
	if tokens.At(index-1) == "." || headerEnd < 0 {
		headerEnd = len(handler)
	}
	header := handler[:headerEnd]
	catchesAll := language == syntax.JavaScript || header.At(0) == ":" || header.Contains("AssertionError", "Throwable", "Error", "BaseException", "AssertionFailedError") ||
		language == syntax.Python && header.Contains("Exception")
	body := handler.Inside(headerEnd)
	if tokens.At(index-1) == "." {
		body = tokens.Inside(index + 1)
	}
	reportsFailure := syntax.CountAssertions(body) > 0 || body.Contains("done", "reject", "next")
	return catchesAll && !reportsFailure && syntax.CountAssertions(tokens[max(index-maxTokens, 0):index]) > 0
}
