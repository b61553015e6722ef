package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// pythonHookName matches the names that pytest and unittest look up in a module or a class.
var pythonHookName = regexp.MustCompile(`^((?i:set_?up|tear_?down|asyncSetUp|asyncTearDown)(_?(?i:class|module|method|function))?|pytest_\w+|pytestmark|` +
	`collect_ignore(_glob)?|load_tests|__test__|__unittest_\w+|failureException)$`)

func classifyPython(statement Tokens, suite *Unit) []*Unit {
	keywordIndex := statement.Index("def", "class")
	switch {
	case statement.At(0) == "import":
		return listImports(nil, statement[1:])
	case statement.At(0) == "from" && statement.Index("import") > 0 && statement.At(len(statement)-1) != "*":
		importIndex := statement.Index("import")
		return listImports(statement[:importIndex], statement[importIndex+1:])
	case statement.At(keywordIndex) == "def":
		return classifyPythonFunction(statement, keywordIndex, suite)
	case statement.At(keywordIndex) == "class":
		return classifyPythonClass(statement, keywordIndex)
	case statement.IsAt(0, "if", "for", "while", "with", "try") && hasPythonTest(statement.Inside(statement.Index("{"))):
		bodyIndex := statement.Index("{")
		return newSuite("", statement, bodyIndex, describeWrapper(statement[:bodyIndex]))
	case pythonHookName.MatchString(statement.At(0)) || statement.Contains("importorskip", "allow_module_level"):
		return newUnits(Effect, statement.At(0), statement)
	case statement.IsAt(1, "=", ":") && statement.At(0) != "try":
		return newUnits(Declaration, statement.At(0), statement)
	case len(statement) == 1:
		return nil // a docstring, or pass
	}
	return classifyPlainStatement(statement)
}

func hasPythonTest(block Tokens) bool {
	for i := range block {
		if block.IsAt(i, "def", "class") && strings.HasPrefix(strings.ToLower(block.At(i+1)), "test") {
			return true
		}
	}
	return false
}

func classifyPythonFunction(statement Tokens, defIndex int, suite *Unit) []*Unit {
	name := statement.At(defIndex + 1)
	decorators := statement[:defIndex]
	replacesRunner := suite != nil && slices.Contains([]string{"run", "__call__", "__init__", "__new__", "_callTestMethod"}, name)
	switch {
	case replacesRunner:
		return newUnits(Effect, name, statement, "a definition of "+name)
	case pythonHookName.MatchString(name) || decorators.Contains("autouse"):
		return newUnits(Effect, name, statement)
	case !strings.HasPrefix(name, "test") || decorators.Contains("fixture", "property"):
		return newUnits(Declaration, name, statement)
	case decorators.Contains("async") && decorators.At(0) != "@":
		return newUnits(Test, name, statement, "async")
	}
	return newUnits(Test, name, statement)
}

func classifyPythonClass(statement Tokens, classIndex int) []*Unit {
	name := statement.At(classIndex + 1)
	bodyIndex := statement.Index("{")
	bases := statement.Inside(classIndex + 2).String()
	isTestCase := strings.Contains(bases, "Test")
	switch {
	case bodyIndex < 0 || !isTestCase && !hasPythonTest(statement.Inside(bodyIndex)):
		return newUnits(Declaration, name, statement)
	case isTestCase:
		return newSuite(name, statement, bodyIndex)
	case strings.HasPrefix(name, "Test"):
		return newSuite(name, statement, bodyIndex, "a class that is no TestCase")
	}
	return newSuite(name, statement, bodyIndex, "a class that is no TestCase", "a class name that does not start with Test")
}
