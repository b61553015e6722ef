package syntax

import (
	"slices"
	"strings"
)

func classifyRust(statement Tokens, _ *Unit) []*Unit {
	if statement.At(0) == "#" && statement.At(1) == "!" {
		return newUnits(Effect, "", statement)
	}
	attributes, item := splitRustAttributes(statement)
	keywordIndex := item.Index("fn", "mod", "use", "struct", "enum", "trait", "type", "static", "impl", "macro_rules")
	name := item.At(keywordIndex + 1)
	switch item.At(keywordIndex) {
	case "fn":
		if slices.ContainsFunc(attributes, isRustTestAttribute) {
			return newUnits(Test, name, statement)
		}
	case "mod":
		if bodyIndex := statement.Index("{"); bodyIndex >= 0 {
			return newSuite(name, statement, bodyIndex)
		}
		name = RustModulePrefix + name
	case "use":
		return classifyRustImport(item[keywordIndex+1:])
	case "impl":
		name = item[:max(item.Index("{"), 0)].String()
	case "macro_rules":
		name = item.At(keywordIndex + 2)
	case "":
		return classifyRustMacro(statement, item)
	}
	return newUnits(Declaration, name, statement)
}

// RustModulePrefix starts the name of the Declaration of a module that is in a file of its own.
const RustModulePrefix = "mod "

func splitRustAttributes(statement Tokens) (attributes []Tokens, item Tokens) {
	for statement.At(0) == "#" && statement.Inside(1) != nil {
		attributes = append(attributes, statement.Inside(1))
		statement = statement[statement[1].Span+2:]
	}
	return attributes, statement
}

func isRustTestAttribute(attribute Tokens) bool {
	if argumentsIndex := attribute.Index("("); argumentsIndex >= 0 {
		attribute = attribute[:argumentsIndex]
	}
	name := attribute.At(len(attribute) - 1)
	return strings.HasSuffix(name, "test") || name == "test_case" || name == "quickcheck"
}

func classifyRustImport(tree Tokens) []*Unit {
	groupIndex := max(tree.Index("{"), 0)
	return listImports(tree[:groupIndex], tree[groupIndex:])
}

// classifyRustMacro classifies a macro invocation or a constant. A macro with "test" in its name defines a test.
func classifyRustMacro(statement, item Tokens) []*Unit {
	if constIndex := item.Index("const"); constIndex >= 0 {
		return newUnits(Declaration, item.At(constIndex+1), statement)
	}
	bangIndex := item.Index("!")
	arguments := item.Inside(bangIndex + 1)
	switch {
	case bangIndex < 0:
	case arguments.Index("fn") >= 0 && arguments.Contains("test"):
		return newSuite(item.At(bangIndex-1), statement, len(statement)-len(item)+bangIndex+1)
	case strings.Contains(item.At(bangIndex-1), "test"):
		return newUnits(Test, arguments.At(0), statement)
	case len(arguments) > 1 && arguments[0].Kind == Word && arguments.At(1) == ",":
		return newUnits(Declaration, arguments.At(0), statement)
	}
	return newUnits(Effect, "", statement)
}

// IsRustTestOnly reports whether the compiler includes unit, a unit of a Rust file, only in test builds.
func IsRustTestOnly(unit *Unit) bool {
	attributes, _ := splitRustAttributes(unit.statement)
	requiresTest := func(attribute Tokens) bool {
		return attribute.At(0) == "cfg" && attribute.Contains("test") && !attribute.IsAt(2, "not", "any")
	}
	isTestModule := unit.Kind == Suite && (unit.Name == "tests" || unit.Name == "test")
	return unit.Kind == Test || isTestModule || slices.ContainsFunc(attributes, requiresTest) || unit.Suite != nil && IsRustTestOnly(unit.Suite)
}
