package syntax

import "slices"

// UnitKind classifies a unit.
type UnitKind uint8

// The kinds of unit.
const (
	// Effect is code that runs without being called by a test, such as a hook or a top-level statement.
	Effect UnitKind = iota
	// Test is a test case, or an assertion outside any.
	Test
	// Suite groups other units: a class, a module, a describe block, or a loop or condition around tests.
	Suite
	// Import binds one name.
	Import
	// Declaration defines a name, and affects only the code that uses it.
	Declaration
)

// Unit is a statement at the top level of a file or of a suite.
type Unit struct {
	Kind UnitKind
	// Name is empty if the statement has none.
	Name string
	// Suite is nil at the top level.
	Suite *Unit
	// Tokens excludes the members of a Suite.
	Tokens Tokens
	Line   int
	// Start and End are the byte offsets of the whole statement.
	Start, End int
	// Conditions describe the properties of the declaration that can keep a runner from collecting it.
	Conditions []string

	// statement has the tokens of the whole statement, and members those of a Suite's body.
	statement, members Tokens
}

// File is the outline of a source file.
type File struct {
	Language         Language
	Tokens, Comments Tokens
	// Units lists each suite before its members.
	Units []*Unit
}

// Outline divides source into units. language must not be empty.
func Outline(language Language, source string) *File {
	f := &File{Language: language}
	f.Tokens, f.Comments = Tokenize(language, source)
	f.addUnits(f.Tokens, nil, 0)
	return f
}

// classifiers return the units of one statement in suite. They set neither Suite nor the position.
var classifiers = map[Language]func(statement Tokens, suite *Unit) []*Unit{
	Go: classifyGo, JavaScript: classifyJavaScript, Python: classifyPython, Rust: classifyRust, Java: classifyJava, Kotlin: classifyJava,
}

func (f *File) addUnits(tokens Tokens, suite *Unit, depth int) {
	for _, statement := range SplitStatements(f.Language, tokens) {
		for _, unit := range classifiers[f.Language](statement, suite) {
			unit.Suite = suite
			unit.statement = statement
			unit.Line = statement[0].Line
			unit.Start = statement[0].Start
			unit.End = statement[len(statement)-1].End
			f.Units = append(f.Units, unit)
			if unit.Kind == Suite && depth < MaxDepth {
				f.addUnits(unit.members, unit, depth+1)
			}
		}
	}
}

// HasTests reports whether a unit is a Test.
func (f *File) HasTests() bool {
	return slices.ContainsFunc(f.Units, func(unit *Unit) bool { return unit.Kind == Test })
}

// Path joins the names of the unit's suites and its own.
func (u *Unit) Path() string {
	if u.Suite == nil {
		return u.Name
	}
	return u.Suite.Path() + "\x00" + u.Name
}

func newUnits(kind UnitKind, name string, tokens Tokens, conditions ...string) []*Unit {
	return []*Unit{{Kind: kind, Name: name, Tokens: tokens, Conditions: conditions}}
}

// newSuite returns a Suite whose members are in the block that opens at bodyIndex.
func newSuite(name string, statement Tokens, bodyIndex int, conditions ...string) []*Unit {
	members := statement.Inside(bodyIndex)
	header := slices.Concat(statement[:bodyIndex+1], statement[bodyIndex+1+len(members):])
	for i := range header[:bodyIndex+1] {
		if i+header[i].Span > bodyIndex {
			header[i].Span -= len(members)
		}
	}
	const maxNameBytes = 200 // every member's Path repeats it
	return []*Unit{{Kind: Suite, Name: name[:min(len(name), maxNameBytes)], Tokens: header, Conditions: conditions, members: members}}
}

// listImports returns an Import for each name in specifiers, such as "a, b as c". source is where they come from.
func listImports(source, specifiers Tokens) []*Unit {
	const maxSourceTokens = 32
	source = source[:min(len(source), maxSourceTokens)]
	var units []*Unit
	start := 0
	for i, token := range specifiers {
		if specifiers.IsAt(i, ",", "{", "(") {
			start = i + 1
		} else if (token.Kind == Word || token.Text == "*") && specifiers.IsAt(i+1, "", ",", "}", ")") {
			units = append(units, &Unit{Kind: Import, Name: token.Text, Tokens: slices.Concat(source, specifiers[start:i+1])})
		}
	}
	return units
}

// classifyPlainStatement treats an assertion at the top level of a script as a test without a name.
func classifyPlainStatement(statement Tokens) []*Unit {
	if IsAssertion(statement, 0) {
		return newUnits(Test, "", statement)
	}
	return newUnits(Effect, "", statement)
}
