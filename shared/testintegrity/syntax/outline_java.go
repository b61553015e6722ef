package syntax

import (
	"regexp"
	"slices"
	"strings"
)

var (
	javaTestAnnotation = regexp.MustCompile(`^(\w*Test|TestFactory|TestTemplate|Theory|Property)$`)
	javaHookAnnotation = regexp.MustCompile(`^((Before|After)\w*|(Class)?Rule|RegisterExtension)$`)
)

// classifyJava also classifies Kotlin.
func classifyJava(statement Tokens, suite *Unit) []*Unit {
	switch statement.At(0) {
	case "package":
		return nil
	case "import":
		return listImports(nil, statement[1:])
	}
	annotations, member := splitJavaAnnotations(statement)
	header := member
	if endIndex := member.Index("(", "=", "{"); endIndex >= 0 {
		header = member[:endIndex]
	}
	if keywordIndex := header.Index("class", "interface", "object", "enum", "record"); keywordIndex >= 0 {
		return classifyJavaClass(statement, header, header.At(keywordIndex+1), slices.Contains(annotations, "Nested") || suite == nil)
	}
	name := header.At(len(header) - 1)
	isMethod := member.At(len(header)) == "("
	conditions := listModifiers(header, "private", "static")
	if isMethod && header.Index("void", "fun") < 0 {
		conditions = append(conditions, "a return type")
	}
	switch {
	case slices.ContainsFunc(annotations, javaTestAnnotation.MatchString):
		return newUnits(Test, name, statement, conditions...)
	case isMethod && strings.HasPrefix(name, "test") && header.Index("public") >= 0:
		return newUnits(Test, name, statement, append(conditions, "no test annotation")...)
	case slices.ContainsFunc(annotations, javaHookAnnotation.MatchString), member.At(len(header)) == "{", suite != nil && name == suite.Name:
		return newUnits(Effect, name, statement)
	case isMethod && slices.Contains([]string{"suite", "runTest", "runBare"}, name):
		return newUnits(Effect, name, statement, "a definition of "+name)
	}
	return newUnits(Declaration, name, statement)
}

func classifyJavaClass(statement, header Tokens, name string, isCollected bool) []*Unit {
	bodyIndex := statement.LastIndex("{")
	if bodyIndex < 0 || !isCollected && !statement.Contains("Test", "ParameterizedTest") {
		return newUnits(Declaration, name, statement)
	}
	conditions := listModifiers(header, "abstract", "private", "interface", "enum")
	if !isCollected {
		conditions = append(conditions, "an inner class without @Nested")
	}
	if header.Index("extends") < 0 && !statement.Contains("Test", "ParameterizedTest") {
		conditions = append(conditions, "a class that is no TestCase")
	}
	return newSuite(name, statement, bodyIndex, conditions...)
}

func listModifiers(header Tokens, modifiers ...string) []string {
	return slices.DeleteFunc(modifiers, func(modifier string) bool { return header.Index(modifier) < 0 })
}

// splitJavaAnnotations returns the unqualified names of the annotations among a member's modifiers, and its other tokens.
func splitJavaAnnotations(statement Tokens) (annotations []string, member Tokens) {
	i := 0
	for statement.IsAt(i, "@", ";", "public", "protected", "private", "static", "final", "abstract") {
		if statement.At(i) != "@" {
			member = append(member, statement[i])
			i++
			continue
		}
		i += 2
		for statement.At(i) == "." {
			i += 2
		}
		annotations = append(annotations, statement.At(i-1))
		if statement.At(i) == "(" {
			i += statement[i].Span + 1
		}
	}
	return annotations, append(member, statement[min(i, len(statement)):]...)
}
