package loader

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-multierror"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func TestAllErrorsAreReportedTogether(t *testing.T) {
	_, err := Load(File{".muster.yaml", []byte("gate: make\ntasks: []\n")}, File{"m.yaml", []byte(`gaet: make
tasks:
  - task_id: A
    run: x
    depends_on: [B]
  - task_id: B
    run: x
    affected_files:
      - ok
      - ../secret
    depends_on:
      - C
      - A
  - just text
  - task_id: A
    run: x
    timeout: 30
`)}, Flags{Budget: "lots", Branch: "a b"}, nil)
	spectest.AssertErrors(t, err,
		`--branch: "a b" is not a valid branch name`,
		`--budget: "lots" is not a number of tokens`,
		`.muster.yaml:2: tasks belong in a mission file`,
		`m.yaml:1: unknown key "gaet"; did you mean "gate"?`,
		`m.yaml:10: affected_files: path "../secret" is outside the repository`,
		`m.yaml:12: task "B" depends on "C", but no task has that id`,
		`m.yaml:13: dependency cycle: B -> A -> B`,
		`m.yaml:14: tasks: expected keys such as task_id, found "just text"`,
		`m.yaml:15: task id "A" is repeated`,
		`m.yaml:17: timeout: "30" has no unit`)
	if all, ok := errors.AsType[*multierror.Error](err); !ok || all.Len() != 10 {
		t.Errorf("the error is a %T, expected a multierror with 10 errors", err)
	}
}

func TestFileErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                   ":1: a mission needs a goal or at least one task",
		"Fix the build":                      ":1: expected a mission, a task or a list of tasks",
		"goal: a\n---\ngoal: b":              ":2: a second YAML document",
		"goal: a\nGoal: b":                   `:2: key "Goal" is repeated; it is first on line 1`,
		"{\"goal\": \"a\",\n\"goal\": \"\"}": `:2: key "goal" is repeated`,
		"tasks:\n\t- task_id: a":             ":2: …replace the tabs",
		"goal: a\ngate: caf\xe9":             ":2: …save the file as UTF-8",
		"goal: a\n\ngate: \x1b":              ":3: …control characters",
		"gate: a\ngoal: Fix this: that":      ":2: …put the whole value in quotes",
		"goal: a\ngate: [ -f x ] && y":       ":2: …put the whole value in quotes",
		"goal: a\nallow: [**/*.go]":          ":2: …glob that starts with * in quotes",
		"goal: a\nallow: \"api\\client\"":    `:2: …write a backslash as \\`,
		"goal: a\nallow: [a,\ngate: b\nc: d": ":4: …from line 2",
		"goal: a\nenv: &e [*e]":              ":2: with its aliases expanded",
		"```yaml\ngoal: a\n```":              ":1: …Markdown fence",
		"gate:\u00a0a\ngoal: a":              ":2: …non-breaking space",
		"// why\ngoal: a":                    ":2: …start a comment with #",
		"// why\n{\n\"goal\": \"a\"\n}":      ":3: …start a comment with #",
		"goal: a\n<<: b":                     ":2: <<: expected keys and values",

		"[{task_id: a, run: x},\n{task_id: A, run: x}]":                `:2: task id "A" differs from "a" only in letter case`,
		"[{task_id: a, run: x},\n{task_id: b, run: x, depends_on: A}]": `:2: …did you mean "a"?`,
		"[&a {task_id: a, run: x, ttl: 1},\n{<<: *a, task_id: b}]":     ":1: ttl",
		"task_id: a\ninstructions:\n  - Fine\n  - Fix this: that":      ":4: instructions: …in quotes",
		"task_id: a\ninstruction: x":                                   `:2: …did you mean "instructions"?`,
		"task_id: a\ntitle: x":                                         `:1: task "a" needs instructions, operations or run`,
		"task_id: a\ninstructions: []":                                 ":1: …needs instructions",
		"task_id: a\nrun: x\ninstructions: y":                          ":2: …has both run and instructions",
		"run: x":                                                       ":1: task_id is missing",
		"task_id: \"a\\nb\"\nrun: x":                                   ":1: …is not an id",
		"run: x\ntask_id: " + strings.Repeat("é", 65):                  ":2: …at most 128 bytes",
		"task_id: a\nrun: " + strings.Repeat("x", maxTaskBytes):        ":1: …limit of 256 KiB",
		"goal: " + strings.Repeat("x", maxFileBytes):                   "m.yaml: …limit of 16 MiB",
		strings.Repeat("- a\n", spec.MaxTaskCount+1):                   ":50001: 50001 tasks are over the limit",
		"- {task_id: a, run: x, creates: p, uses: q}\n- {task_id: b, run: x,\n  creates: q, uses: p}": ":3: dependency cycle: b -> a -> b",
	} {
		_, err := loadText(text)
		spectest.AssertErrors(t, err, expected)
	}
}

func TestKeyErrors(t *testing.T) {
	for start, cases := range map[string]map[string]string{
		"gate: make\ngoal: x\n": {
			"version: 2": "reads version 1", "atomic: maybe": "not true or false", "max_tasks: -1": "integer",
			"zzzzzz: 1": "the valid keys are version, goal", "base: --all": "not a branch, tag or commit",
			"branch: a..b": "branch name", "branch: -a": "branch name", "branch: a.lock": "branch name", "branch: HEAD": "branch name",
			"env: [A B=secret]": `"A B" is not a valid variable name`, "model: gpt": "not auto", "model: openai/": "not auto",
			"agent: 'acp:'": "acp:COMMAND", "budget: {tokens: 0}": "above zero", "budget: [1]": "found a list",
			"allow: ['!a']": "cannot be negated", "allow: a, b": "write a list", "allow: [a, ~]": "an entry is empty",
			"protect: a,b": "write a list", `protect: "a\nb"`: "write a list", "protect: [“a”]": "curly quotes",
			"protect: [.GIT/x]": "enters .git", "regenerate: {files: a}": "run is missing",
		},
		"task_id: a\nrun: x\n": {
			"model: auto": "model is for agents", "budget: 1M": "budget is for agents",
			"allow_empty: false": "may always change nothing", "ttl: 999ms": "the minimum is 1s", "timeout: 2 weeks": "not a duration",
			"timeout: -1m": "too short", "max_attempts: 0": "integer from 1", "priority: urgent": "not one of CRITICAL, HIGH",
			"depends_on: a": "cycle: a -> a", "files: a": `did you mean "affected_files"?`, "validation: make": "keys such as test_command",
			"validation: {test_command: ! grep -r TODO}": "leading !", "affected_files: [!docs ]": "leading !",
			"title: [a]": "found a list", `title: "\0"`: "NUL",
		},
		"task_id: a\noperations:\n": {
			"- {type: move, file: a}": "not one of edit", "- {file: a}": "type is missing", "- {type: delete}": "file is missing",
			"- {type: edit, file: a}": "needs an instruction or a template", "- {type: rename, file: a}": `needs "to"`,
			"- {type: rename, file: a, to: ./a}": "same path as file", "- {type: delete, file: a, to: b}": "only a rename",
			"- {type: rename, file: a, to: /b}": "outside the repository", "- {type: delete, file: '*.go'}": "not one file",
			"- {type: create, file: a, template: ../../x}": "outside .muster/templates/",
		},
	} {
		for line, expected := range cases {
			_, err := loadText(start + line)
			spectest.AssertErrors(t, err, "m.yaml:3: …"+expected)
		}
	}
}

func TestAliasBomb(t *testing.T) {
	for _, level := range []string{"- &a%d [%s]\n", "- &a%d {<<: [%s]}\n"} {
		var bomb strings.Builder
		bomb.WriteString("- &a0 {}\n")
		for i := range 30 {
			fmt.Fprintf(&bomb, level, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
		}
		_, err := loadText(bomb.String())
		spectest.AssertErrors(t, err, "m.yaml:8: with its aliases expanded, the file is over the limit")
	}
}

func TestErrorCountIsBounded(t *testing.T) {
	_, err := loadText(strings.Repeat("- {run: x}\n", 2*spec.MaxErrors))
	lines := strings.Split(fmt.Sprint(err), "\n")
	spectest.AssertEqual(t, lines[min(spec.MaxErrors, len(lines)):], []string{"stopped after 1000 errors"})
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"mission.yaml", "tasks.yaml", "operations.json"} {
		f.Add(readFixture(f, name))
	}
	f.Add("[&a {task_id: a, run: x}, {<<: *a, task_id: b, depends_on: [a]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := loadText(text); err == nil {
			spectest.AssertEqual(t, EstimateParallelism(m).Tasks, len(m.Tasks))
			spectest.AssertEqual(t, roundTrip(t, m), m)
		} else if strings.ContainsAny(err.Error(), "\x1b\r\x00") {
			t.Errorf("the report %q is not safe to print", err)
		}
	})
}
