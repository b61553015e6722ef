package syntax

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var goTestName = regexp.MustCompile(`^(Test|Fuzz|Example)($|\P{Ll})`)

func classifyGo(statement Tokens, _ *Unit) []*Unit {
	switch statement.At(0) {
	case "package":
		return nil
	case "func":
		return classifyGoFunction(statement)
	}
	keywordIndex := statement.Index("import", "var", "const", "type")
	specs := []Tokens{statement[keywordIndex+1:]}
	if statement.At(keywordIndex+1) == "(" {
		specs = statement.Inside(keywordIndex + 1).Split(";")
	}
	var units []*Unit
	for _, spec := range specs {
		unit := &Unit{Kind: Declaration, Name: spec.At(0), Tokens: spec}
		switch {
		case statement.At(0) == "import" && len(spec) > 0:
			unit.Kind = Import
			unit.Name = path.Base(strings.Trim(spec.At(0), `"`))
		case keywordIndex != 0:
			unit.Tokens = slices.Concat(statement[:min(len(statement), 1)], spec) // with its embed directive
		case spec.At(0) == "_" && spec.At(1) == "=":
			unit.Kind = Effect
		}
		units = append(units, unit)
	}
	return units
}

func classifyGoFunction(statement Tokens) []*Unit {
	if statement.At(1) == "(" {
		name := statement.At(statement[1].Span + 2)
		if goTestName.MatchString(name) {
			return newUnits(Test, name, statement, "a receiver")
		}
		return newUnits(Declaration, statement.At(statement[1].Span)+"."+name, statement)
	}
	name := statement.At(1)
	hasOutput := slices.ContainsFunc(statement, func(token Token) bool { return strings.HasPrefix(token.Text, "//") })
	switch {
	case name == "init" || name == "TestMain":
		return newUnits(Effect, name, statement)
	case goTestName.MatchString(name) && (hasOutput || !strings.HasPrefix(name, "Example")):
		return newUnits(Test, name, statement)
	}
	return newUnits(Declaration, name, statement)
}
