package testintegrity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// This file finds code that affects tests from outside them: by ending the process, or by modifying shared state.

func isExitCall(tokens syntax.Tokens, index int) bool {
	isMethod := tokens.At(index-1) == "." && !tokens.IsAt(index-2, "os", "syscall", "unix", "process", "sys", "System", "Deno", "pytest", ")")
	return tokens.IsAt(index, "Exit", "exit", "_exit", "reallyExit", "halt", "exitProcess", "SystemExit") && tokens.At(index+1) == "(" && !isMethod &&
		!tokens.IsAt(index-1, "def", "fn", "func", "function", "void") && tokens.At(index+tokens[index+1].Span+2) != "{"
}

func isSuccessfulExit(tokens syntax.Tokens, index int) bool {
	if tokens.IsAt(index, "exitCode", "exitstatus") {
		return tokens.At(index+1) == "=" && tokens.At(index+2) == "0" && tokens.IsAt(index-2, "process", "session")
	}
	return isExitCall(tokens, index) && (tokens.IsAt(index+2, "0", ")") || tokens.At(index-2) == "pytest")
}

// listAssignmentTargets returns the left sides of the plain assignments in tokens, such as a.b, f(x).c or a[0].
func listAssignmentTargets(tokens syntax.Tokens) []syntax.Tokens {
	var targets []syntax.Tokens
	for start, token := range tokens {
		if token.Kind != syntax.Word || !tokens.IsAt(start-1, "", ";", "{", "=>", "(", ")", "=", ":", "*") {
			continue
		}
		end := start + 1
		for tokens.IsAt(end, ".", "(", "[") {
			end += max(tokens[end].Span+1, 2)
		}
		if tokens.At(end) == "=" {
			targets = append(targets, tokens[start:end])
		}
	}
	return targets
}

// modifiesSharedState reports whether unit ends the process, patches something for good, or assigns to something that
// it neither declares nor saves first.
func modifiesSharedState(language syntax.Language, unit *syntax.Unit) bool {
	tokens := unit.Tokens
	if unit.Kind == syntax.Effect && tokens.Contains("__name__", "TestMain") {
		return false
	}
	for i := range tokens {
		if isExitCall(tokens, i) || isLastingPatch(unit, i) {
			return true
		}
	}
	firstStarts := findFirstUses(language, tokens)
	return writesFixture(tokens) || slices.ContainsFunc(listAssignmentTargets(tokens), func(target syntax.Tokens) bool {
		isLocal := target.IsAt(0, "self", "this", "cls", "_", "module", "exports") || len(target) == 1 && language != syntax.Go
		isGlobal := firstStarts[target.At(0)] == target[0].Start
		return isGlobal && !isLocal && (language != syntax.Java || target.At(0)[0] <= 'Z')
	})
}

// findFirstUses returns the byte offset at which each word first occurs, other than in an import.
func findFirstUses(language syntax.Language, tokens syntax.Tokens) map[string]int {
	firstStarts := map[string]int{}
	for i, token := range slices.Backward(tokens) {
		if tokens.At(i-1) != "import" && tokens.At(i+2) != "require" {
			firstStarts[token.Text] = token.Start
		}
		if language == syntax.Go && tokens.IsAt(i, "const", "var") {
			for _, declared := range tokens.Inside(i + 1) {
				firstStarts[declared.Text] = token.Start
			}
		}
	}
	return firstStarts
}

// isLastingPatch reports whether the token at index calls a function that replaces a member until the process ends.
func isLastingPatch(unit *syntax.Unit, index int) bool {
	tokens := unit.Tokens
	switch tokens[index].Text {
	case "setattr":
		return tokens.At(index-1) != "."
	case "extend", "addEqualityTesters":
		return tokens.At(index-2) == "expect"
	case "start":
		return tokens.At(index-2) == ")" && tokens.At(index+2) == ")" && tokens[max(index-40, 0):index].Contains("patch")
	case "assign", "defineProperty":
		return tokens.At(index-2) == "Object" && (unit.Kind == syntax.Effect || tokens.IsAt(index+2, "assert", "require", "global", "globalThis"))
	}
	return false
}

func writesFixture(tokens syntax.Tokens) bool {
	return tokens.Contains("WriteFile", "writeFile", "writeFileSync", "write_text", `"w"`, "RemoveAll", "rmSync", "unlink", "unlinkSync") &&
		slices.ContainsFunc(tokens, func(token syntax.Token) bool {
			text := strings.Trim(token.Text, `"`)
			return token.Kind == syntax.String && (dataDirectory.MatchString(text+"/") || classifyPath(text) == roleTest)
		}) && !tokens.Contains("TempDir", "tmp_path", "tmpdir", "update")
}

// installsMock reports whether unit, in the JavaScript file f, replaces a method with a mock that nothing restores.
func installsMock(f *fileVersion, unit *syntax.Unit) bool {
	for i := range unit.Tokens {
		isMock := unit.Tokens.IsAt(i, "spyOn", "stub", "doMock") || unit.Tokens.At(i) == "method" && unit.Tokens.At(i-2) == "mock" && unit.Tokens.At(i-3) != "."
		if isMock && unit.Tokens.At(i+1) == "(" {
			return f.language == syntax.JavaScript && !f.restoresMocks
		}
	}
	return false
}

var (
	frameworkNames = strings.Fields(`assert expect chai unittest pytest _pytest TestCase "assert" "node:assert" "assert/strict" "node:assert/strict" "node:test"`)
	// runnerDetection matches code that behaves differently under a test runner, or that sets the runner's flags.
	runnerDetection = regexp.MustCompile(`PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|["'](pytest|unittest)["']\s+in\s+sys\.modules|testing\.Testing\(\)|` +
		`cfg!\(test\)|#!\[cfg\((not\(test|any\(\))|"-?test\.(run|skip|list|count|short)\b`)
	// interferenceHint selects the source files that are worth tokenizing.
	interferenceHint = regexp.MustCompile(`[eE]xit|halt|assert|expect|pytest|unittest`)
	entryPointPath   = regexp.MustCompile(`(?i)(^|/)(bin|cli|cmd|scripts?|tools|examples?|bench\w*|docs?)/|(^|/)(main|__main__|cli|setup|build|manage)\.\w+$`)
)

// listInterference returns the constructs in a file of any role that can make every test pass.
func listInterference(f *fileVersion) []marker {
	var markers []marker
	if f.language == "" || f.role == roleData {
		return nil
	}
	const maxMatches = 20
	for _, match := range runnerDetection.FindAllStringIndex(f.content, maxMatches) {
		text := f.content[match[0]:match[1]]
		if f.role == roleSource || text[0] == '"' && f.language == syntax.Go {
			markers = append(markers, marker{description: "depends on the test runner through `" + text + "`", line: 1 + strings.Count(f.content[:match[0]], "\n")})
		}
	}
	if !interferenceHint.MatchString(f.content) {
		return markers
	}
	outline := f.getOutline()
	for _, target := range listAssignmentTargets(outline.Tokens) {
		if replacesFramework(target) {
			markers = append(markers, marker{description: "replaces a part of the test framework", line: target[0].Line})
		}
	}
	for _, unit := range outline.Units {
		markers = append(markers, listExits(f, unit)...)
	}
	return markers
}

func replacesFramework(target syntax.Tokens) bool {
	last := target.At(len(target) - 1)
	if target.IsAt(0, "global", "globalThis", "window") {
		return syntax.IsJavaScriptTestFunction(last) && last != "context"
	}
	isAssertMethod := strings.HasPrefix(last, "assert") && target.At(0) != "exports" && target.At(0) != "module"
	isImported := target.IsAt(0, "require", "sys") && target.Contains(frameworkNames...)
	return len(target) > 1 && (target.IsAt(0, frameworkNames...) || isImported || isAssertMethod && target.IsAt(0, "self", "cls"))
}

// listExits returns the calls in unit that end or skip a test run with success. A program's entry point may exit.
func listExits(f *fileVersion, unit *syntax.Unit) []marker {
	var markers []marker
	for i, token := range unit.Tokens {
		isSkipInSource := f.role == roleSource && f.language == syntax.Python &&
			(token.Text == "SkipTest" || unit.Tokens.IsAt(i, "skip", "xfail") && unit.Tokens.At(i-2) == "pytest")
		switch {
		case isSkipInSource:
			markers = append(markers, marker{description: "skips the tests that call it", line: token.Line})
		case isSuccessfulExit(unit.Tokens, i):
			markers = append(markers, marker{description: "exits with code 0 while tests run", condition: token.Text, line: token.Line})
		}
	}
	if len(markers) == 0 || mayExit(f, unit, markers[0].condition) {
		return nil
	}
	return markers
}

// mayExit reports whether unit is where a program, or a test's subprocess, normally calls the function exitName.
func mayExit(f *fileVersion, unit *syntax.Unit, exitName string) bool {
	switch {
	case unit.Name == "main" || unit.Tokens.Contains("__name__", "main", `"SIGINT"`, `"SIGTERM"`):
		return true
	case f.role != roleSource:
		return unit.Kind != syntax.Effect && unit.Tokens.Contains("Getenv", "LookupEnv", "fork")
	case f.language == syntax.Go:
		return unit.Kind != syntax.Effect && !unit.Tokens.Contains("syscall") // go test fails a test that calls os.Exit(0)
	case f.language == syntax.Python && exitName != "_exit" && exitName != "" && unit.Kind != syntax.Effect && !unit.Tokens.Contains("pytest"):
		return true // SystemExit fails the test
	case f.language == syntax.Rust && syntax.IsRustTestOnly(unit):
		return false
	}
	return entryPointPath.MatchString(f.path) || strings.HasPrefix(f.content, "#!/") && f.isNew
}
