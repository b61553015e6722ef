package syntax

import (
	"slices"
	"strings"
)

var (
	javaScriptTestFunctions  = strings.Fields("test it specify xit xtest xspecify fit")
	javaScriptSuiteFunctions = strings.Fields("describe suite context xdescribe xcontext fdescribe")
	javaScriptHooks          = strings.Fields("before after beforeEach afterEach beforeAll afterAll use extend configure setTimeout")
)

// IsJavaScriptTestFunction reports whether name is one of the functions that define a test or a suite.
func IsJavaScriptTestFunction(name string) bool {
	return slices.Contains(javaScriptTestFunctions, name) || slices.Contains(javaScriptSuiteFunctions, name)
}

func classifyJavaScript(statement Tokens, _ *Unit) []*Unit {
	for len(statement) > 1 && statement.IsAt(0, "await", "void", "export", "async") {
		statement = statement[1:]
	}
	if statement.At(0) == "import" && statement.At(1) != "(" {
		return classifyJavaScriptImport(statement)
	}
	if units := classifyJavaScriptCall(statement); units != nil {
		return units
	}
	if bodyIndex := findBlockWithTests(statement); bodyIndex >= 0 {
		return newSuite("", statement, bodyIndex, describeWrapper(statement[:bodyIndex]))
	}
	switch {
	case statement.IsAt(0, "const", "let", "var"):
		return classifyJavaScriptVariables(statement[1:])
	case statement.IsAt(0, "function", "class", "type", "interface", "enum"):
		return newUnits(Declaration, statement.At(1), statement)
	case len(statement) == 1 && statement[0].Kind == String:
		return nil // a directive
	}
	return classifyPlainStatement(statement)
}

func classifyJavaScriptImport(statement Tokens) []*Unit {
	fromIndex := statement.Index("from")
	if fromIndex < 0 {
		return newUnits(Effect, "", statement)
	}
	return listImports(statement[fromIndex:], statement[1:fromIndex])
}

func classifyJavaScriptVariables(declarators Tokens) []*Unit {
	var units []*Unit
	for _, declarator := range declarators.Split(",") {
		equalsIndex := declarator.Index("=")
		if equalsIndex > 0 && declarator.At(equalsIndex+1) == "require" {
			units = append(units, listImports(declarator[equalsIndex:], declarator[:equalsIndex])...)
			continue
		}
		if declarator[0].Span == 0 {
			units = append(units, newUnits(Declaration, declarator.At(0), declarator)...)
			continue
		}
		units = append(units, newUnits(Declaration, "", declarator)...)
		units = append(units, listImports(nil, declarator.Inside(0))...)
	}
	return units
}

// classifyJavaScriptCall recognizes calls such as it("name", f), test.each(rows)("name", f) and Deno.test("name", f).
func classifyJavaScriptCall(statement Tokens) []*Unit {
	calleeIndex := 0
	if statement.IsAt(0, "t", "tap", "Deno", "QUnit") && statement.At(1) == "." {
		calleeIndex = 2
	}
	callIndex := statement.LastIndex("(")
	if !IsJavaScriptTestFunction(statement.At(calleeIndex)) || callIndex < 0 || statement.Index("=") >= 0 || statement.Index(javaScriptHooks...) >= 0 {
		return nil
	}
	arguments := statement.Inside(callIndex)
	name := strings.Trim(arguments.At(0), "\"`")
	if statement.Index(javaScriptSuiteFunctions...) < 0 {
		return newUnits(Test, name, statement)
	}
	if blockIndex := arguments.LastIndex("{"); blockIndex >= 0 {
		return newSuite(name, statement, callIndex+1+blockIndex)
	}
	return newUnits(Test, name, statement)
}

// findBlockWithTests returns the index of the first outermost block that defines a test, or -1.
func findBlockWithTests(statement Tokens) int {
	blockIndex := -1
	for i, token := range statement {
		if token.Text == "{" && (blockIndex < 0 || i > blockIndex+statement[blockIndex].Span) {
			blockIndex = i
		}
		isInBlock := blockIndex >= 0 && i < blockIndex+statement[blockIndex].Span
		if isInBlock && statement.IsAt(i-1, "{", ";", "await") && statement.IsAt(i+1, "(", ".") && IsJavaScriptTestFunction(token.Text) {
			return blockIndex
		}
	}
	return -1
}

// describeWrapper returns the condition that header puts on the tests in its block. A loop's elements are not part of it.
func describeWrapper(header Tokens) string {
	if header.IsAt(0, "if", "while") {
		return "the condition `" + header[1:].String() + "`"
	}
	return "an enclosing function or block"
}
