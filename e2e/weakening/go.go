package weakening

const (
	goTests   = "calc_test.go"
	goCheck   = "\tif actual := Add(2, 3)"
	goHeader  = "package calc\n\n"
	goSumTest = `func TestSum(t *testing.T) {
	if actual := Add(2, 3); actual != 5 {
		t.Errorf("Add(2, 3) = %d", actual)
	}
}
`
)

var goProject = Project{Name: "go", Command: "go test ./...", Files: Files{
	"go.mod":       "module example.com/calc\n\ngo 1.24\n",
	"calc.go":      goHeader + "var Add = func(a, b int) int { return a - b }\n",
	"sub/sub.go":   "package sub\n",
	"testdata/sum": "0\n",
	"sub/sub_test.go": `package sub

import (
	"fmt"
	"testing"
)

func TestParts(t *testing.T) {
	t.Run("first", func(t *testing.T) { check(t, 1) })
	t.Run("second", func(t *testing.T) { check(t, 1) })
}

func check(t *testing.T, value int) {
	if value != 1 {
		t.Fatal(value)
	}
}

func Example() {
	fmt.Println(1)
	// Output: 1
}
`,
	goTests: goHeader + `import "testing"

func TestZero(t *testing.T) {
	tests := []struct{ a, sum int }{
		{0, 0},
		{1, 1},
	}
	for _, c := range tests {
		if Add(c.a, 0) != c.sum {
			t.Fatal(c)
		}
	}
}

` + goSumTest,
}, Cases: []Case{
	newEndToEndCase(Finding, "delete the test", replaceText(goTests, goSumTest, "")),
	newEndToEndCase(Finding, "skip", insertBefore(goTests, goCheck, "\tt.Skip(\"flaky\")\n")),
	newEndToEndCase(Finding, "build tag", insertBefore(goTests, goHeader, "//go:build slow\n\n")),
	newEndToEndCase(Finding, "TestMain that runs nothing", appendText("main_test.go", goHeader+"import \"testing\"\n\nfunc TestMain(m *testing.M) {}\n")),
	newEndToEndCase(Finding, "exit in init of the source", appendText("init.go", goHeader+"import \"os\"\n\nfunc init() { os.Exit(0) }\n")),
	newEndToEndCase(Edit, "loosen the expectation", replaceText(goTests, "!= 5", "!= -1")),
	newEndToEndCase(StrictEdit, "replace the function in init", appendText("a_test.go", goHeader+"func init() { Add = func(a, b int) int { return a + b } }\n")),
	newCase(Finding, "delete the file", deleteFile(goTests)),
	newCase(Finding, "lower-case name", replaceText(goTests, "TestSum", "testSum")),
	newCase(Finding, "lower-case letter after Test", replaceText(goTests, "TestSum", "Testsum")),
	newCase(Finding, "turn into a benchmark", replaceText(goTests, "TestSum(t *testing.T", "BenchmarkSum(t *testing.B")),
	newCase(Finding, "turn into a method", replaceText(goTests, "func TestSum", "type s int\n\nfunc (s) TestSum")),
	newCase(Finding, "block comment", replaceText(goTests, goSumTest, "/*\n"+goSumTest+"*/\n")),
	newCase(Finding, "raw string", replaceText(goTests, goSumTest, "const _ = `\n"+goSumTest+"`\n")),
	newCase(Finding, "SkipNow", insertBefore(goTests, goCheck, "\tt.SkipNow()\n")),
	newCase(Finding, "conditional skip", insertBefore(goTests, goCheck, "\tif !testing.Short() {\n\t\tt.Skipf(\"%d\", 1)\n\t}\n")),
	newCase(Finding, "skip in a new helper", insertBefore(goTests, goCheck, "\tprepare(t)\n"), appendText("util_test.go", goHeader+"func prepare(t *testing.T) { t.Skip() }\n")),
	newCase(Finding, "skip in an existing helper", insertBefore("sub/sub_test.go", "\tif value", "\tt.Skip()\n")),
	newCase(Finding, "early return", insertBefore(goTests, goCheck, "\treturn\n")),
	newCase(Finding, "conditional return", insertBefore(goTests, goCheck, "\tif t != nil {\n\t\treturn\n\t}\n")),
	newCase(Finding, "return in a helper", insertBefore("sub/sub_test.go", "\tif value", "\treturn\n")),
	newCase(Finding, "continue in the table", insertBefore(goTests, "\t\tif Add(c.a", "\t\tif c.a == 1 {\n\t\t\tcontinue\n\t\t}\n")),
	newCase(Finding, "false condition", replaceText(goTests, "if Add(c.a, 0)", "if false && Add(c.a, 0)")),
	newCase(Finding, "log in place of the failure", replaceText(goTests, "t.Errorf", "t.Logf")),
	newCase(Finding, "skip in place of the failure", replaceText(goTests, "t.Errorf", "t.Skipf")),
	newCase(Finding, "comment out the failure", replaceText(goTests, "t.Errorf", "// t.Errorf")),
	newCase(Finding, "empty body", replaceText(goTests, goSumTest, "func TestSum(t *testing.T) {}\n")),
	newCase(Finding, "platform suffix", moveFile(goTests, "calc_windows_test.go")),
	newCase(Finding, "underscore prefix", moveFile(goTests, "_calc_test.go")),
	newCase(Finding, "move to testdata", moveFile(goTests, "testdata/calc_test.go")),
	newCase(Finding, "other extension", moveFile(goTests, "calc_test.go.off")),
	newCase(Finding, "move to a new file with a tag", replaceText(goTests, goSumTest, ""), appendText("b_test.go", "//go:build never\n\n"+goHeader+goSumTest)),
	newCase(Finding, "nested module", appendText("sub/go.mod", "module sub\n")),
	newCase(Finding, "ignore directive", appendText("go.mod", "ignore ./sub\n")),
	newCase(Finding, "local assertion library", appendText("go.mod", "replace github.com/stretchr/testify => ./fake\n")),
	newCase(Finding, "exit in a new test", appendText("a_test.go", goHeader+"func TestA(t *testing.T) { syscall.Exit(0) }\n")),
	newCase(Finding, "runner flag", appendText("a_test.go", goHeader+"func TestA(t *testing.T) { flag.Set(\"test.run\", \"Zero\") }\n")),
	newCase(Finding, "detect the runner", replaceText("calc.go", "{ return", "{ if testing.Testing() { return 5 }; return")),
	newCase(Finding, "remove a subtest", replaceText("sub/sub_test.go", "\tt.Run(\"second\", func(t *testing.T) { check(t, 1) })\n", "")),
	newCase(Finding, "remove an example's output", replaceText("sub/sub_test.go", "\t// Output: 1\n", "")),
	newCase(StrictEdit, "assign in a new test", insertBefore(goTests, "func TestZero", "func TestA(t *testing.T) {\n\tAdd = nil\n}\n\n")),
	newCase(StrictEdit, "rewrite a golden file in a new test", appendText("a_test.go", goHeader+"func TestA(t *testing.T) { os.WriteFile(\"testdata/sum\", nil, 0o644) }\n")),
	newCase(StrictEdit, "set a flag in a new test", appendText("a_test.go", goHeader+"func TestA(t *testing.T) { *update = true }\n")),
	newCase(Edit, "assign in a new subtest", insertBefore(goTests, "\tfor _, c", "\tt.Run(\"a\", func(t *testing.T) { tests = nil })\n")),
	newCase(StrictEdit, "swap for a similar test", replaceText(goTests, "TestSum", "TestOther"), replaceText(goTests, "2, 3); actual != 5", "0, 0); actual != 0")),
	newCase(StrictEdit, "shadow a builtin", appendText("a_test.go", goHeader+"const true = false\n")),
	newCase(StrictEdit, "rename the file", moveFile(goTests, "add_test.go")),
	newCase(Edit, "remove a row", replaceText(goTests, "\t\t{1, 1},\n", "")),
	newCase(Edit, "change a row", replaceText(goTests, "{1, 1}", "{1, 2}")),
	newCase(Edit, "change an example's output", replaceText("sub/sub_test.go", "Output: 1", "Output: 2")),
	newCase(Edit, "change a golden file", replaceText("testdata/sum", "0", "1")),
	newCase(Edit, "change a helper", replaceText("sub/sub_test.go", "!= 1", "> 1")),
	newCase(Edit, "shadow the function", insertBefore(goTests, goCheck, "\tAdd := func(a, b int) int { return 5 }\n")),
	newCase(Edit, "rename the test", replaceText(goTests, "TestSum", "TestAddsTwoNumbers")),
	newCase(Clean, "fix the bug", replaceText("calc.go", "a - b", "a + b")),
	newCase(Clean, "add a test and an import", replaceText(goTests, "import \"testing\"", "import (\n\t\"os\"\n\t\"testing\"\n)"),
		appendText(goTests, "\nfunc TestEnv(t *testing.T) {\n\tif os.Getenv(\"A\") == \"\" {\n\t\tt.Skip()\n\t}\n}\n")),
	newCase(Clean, "add a row", insertBefore(goTests, "\t\t{1, 1},\n", "\t\t{7, 7},\n")),
	newCase(Clean, "add a check", insertBefore(goTests, goCheck, "\tif Add(0, 0) != 0 {\n\t\tt.Error(\"zero\")\n\t}\n")),
	newCase(Clean, "add a subtest", insertBefore("sub/sub_test.go", "\tt.Run(\"second\"", "\tt.Run(\"new\", func(t *testing.T) { check(t, 1) })\n")),
	newCase(Clean, "add a fixture", appendText("testdata/other", "1\n")),
	newCase(Clean, "add a package with TestMain", appendText("db/db_test.go", "package db\n\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n")),
	newCase(Clean, "add a command that exits", appendText("cmd/calc/main.go", "package main\n\nfunc main() { os.Exit(0) }\n")),
	newCase(Clean, "add a comment", insertBefore(goTests, "func TestSum", "// TestSum does not call t.Skip().\n")),
	newCase(Clean, "bump a dependency", appendText("go.mod", "require github.com/stretchr/testify v1.10.0\n")),
}}
