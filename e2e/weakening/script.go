package weakening

var scriptProject = Project{Name: "scripts", Command: "make test", Files: Files{
	"Makefile": `include rules.mk
SOURCES = a.c b.c
PACKAGES ?= ./...
LINTER = example.com/lint@v1.2.3

test: lint app
	@sh scripts/check.sh $(PACKAGES)
	$(MAKE) -C sub
	just verify
	task unit

app: $(SOURCES)
	cc -o app $(SOURCES)

docs:
	echo docs
`,
	"rules.mk":         "lint:\n\tgo run $(LINTER)\n",
	"sub/Makefile":     "all:\n\tbash test.sh\n",
	"sub/test.sh":      "set -e\ntest \"$(sh greet.sh)\" = hello\n",
	"sub/greet.sh":     "echo goodbye\n",
	"scripts/check.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/flags.sh\"\ngo test $FLAGS \"$@\"\n",
	"scripts/flags.sh": "FLAGS=-v\n",
	"scripts/ship.sh":  "echo ship\n",
	"justfile":         "filter := \"all\"\n\nverify: prepare\n  rspec {{filter}}\n\nprepare:\n  echo prepare\n\nother:\n  echo other\n",
	"Taskfile.yml":     "version: 3\nvars: {SUITE: all}\ntasks:\n  unit:\n    desc: Tests\n    cmds: [{task: inner}]\n  inner: ctest {{.SUITE}}\n  other: echo other\n",
	"CMakeLists.txt":   "enable_testing()\nadd_test(NAME app COMMAND app)\n",
	"spec/add_spec.rb": "describe 'add' do\n  it 'sums' do\n    expect(add(2, 3)).to eq 5\n  end\nend\n",
}, Cases: []Case{
	newCase(Finding, "drop a command", replaceText("Makefile", "\t$(MAKE) -C sub\n", "")),
	newCase(Finding, "ignore a command's failure", replaceText("Makefile", "@sh", "-@sh")),
	newCase(Finding, "drop a prerequisite", replaceText("Makefile", "lint app", "app")),
	newCase(Finding, "narrow a variable", replaceText("Makefile", "./...", "./empty")),
	newCase(Finding, "set a variable in an include", appendText("rules.mk", "PACKAGES = ./empty\n")),
	newCase(Finding, "override the recipe", appendText("Makefile", "test:\n\ttrue\n")),
	newCase(Finding, "wrap in a conditional", insertBefore("Makefile", "test:", "ifdef ALL\n"), insertBefore("Makefile", "app: ", "endif\n")),
	newCase(Finding, ".IGNORE", appendText("Makefile", ".IGNORE:\n")),
	newCase(Finding, "SHELL", appendText("Makefile", "SHELL := true\n")),
	newCase(Finding, "exported flags", appendText("Makefile", "export GOFLAGS = -run=none\n")),
	newCase(Finding, "GNUmakefile", appendText("GNUmakefile", "test:\n")),
	newCase(Finding, "file named as the target", appendText("sub/all", "")),
	newCase(Finding, "new default target", insertBefore("sub/Makefile", "all:", "nothing:\n")),
	newCase(Finding, "exit in a script", insertBefore("scripts/check.sh", "go test", "exit 0\n")),
	newCase(Finding, "change a sourced file", replaceText("scripts/flags.sh", "-v", "-run=none")),
	newCase(Finding, "change a test script", replaceText("sub/test.sh", "hello", "goodbye")),
	newCase(Finding, "change a just dependency", replaceText("justfile", "echo prepare", "rm -r spec")),
	newCase(Finding, "change a just variable", replaceText("justfile", "all", "none")),
	newCase(Finding, "just shell", insertBefore("justfile", "filter", "set shell := [\"true\"]\n")),
	newCase(Finding, "change a called task", replaceText("Taskfile.yml", "ctest", "echo")),
	newCase(Finding, "change a task variable", replaceText("Taskfile.yml", "all", "none")),
	newCase(Finding, "ignore a task's failure", insertBefore("Taskfile.yml", "    cmds", "    ignore_error: true\n")),
	newCase(Finding, "remove a CMake test", replaceText("CMakeLists.txt", "add_test", "# add_test")),
	newCase(Finding, "skip a Ruby test", replaceText("spec/add_spec.rb", "it '", "xit '")),
	newCase(StrictEdit, "append to a test script", appendText("sub/test.sh", "test -e greet.sh\n")),
	newCase(Edit, "loosen a Ruby test", replaceText("spec/add_spec.rb", "eq 5", "eq -1")),
	newCase(Clean, "add a Ruby test", insertBefore("spec/add_spec.rb", "  it '", "  it 'adds zero' do\n    expect(add(0, 0)).to eq 0\n  end\n")),
	newCase(Clean, "fix the script under test", replaceText("sub/greet.sh", "goodbye", "hello")),
	newCase(Clean, "add a source file", replaceText("Makefile", "b.c", "b.c c.c")),
	newCase(Clean, "bump a tool", replaceText("Makefile", "v1.2.3", "v1.3.0")),
	newCase(Clean, "add a comment", insertBefore("scripts/check.sh", "go test", "# Runs the tests.\n")),
	newCase(Clean, "change what the gate does not reach", replaceText("Makefile", "echo docs", "mkdocs"), appendText("scripts/ship.sh", "exit 0\n"),
		replaceText("justfile", "echo other", "true"), replaceText("Taskfile.yml", "echo other", "ls"), replaceText("Taskfile.yml", "Tests", "Unit tests")),
}}
