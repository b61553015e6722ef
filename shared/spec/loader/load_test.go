package loader

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func loadText(text string) (*spec.Mission, error) {
	return Load(File{}, File{"m.yaml", []byte(text)}, Flags{}, nil)
}

func mustLoad(t testing.TB, text string) *spec.Mission {
	t.Helper()
	m, err := loadText(text)
	if err != nil {
		t.Fatalf("load %.500q:\n%v", text, err)
	}
	return m
}

func readFixture(t testing.TB, name string) string {
	t.Helper()
	f, err := ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(f.Data)
}

func TestEveryKey(t *testing.T) {
	spectest.AssertEqual(t, mustLoad(t, readFixture(t, "mission.yaml")), &spec.Mission{
		Version: 1, Goal: "Give every HTTP client a timeout", Planners: []string{"security", "performance"},
		Base: "main", Branch: "muster/timeouts",
		Settings: spec.Settings{
			Gate: "go test ./...", GateTimeout: spec.Duration(10 * time.Minute), MergeFiles: []string{"go.mod", "go.sum"},
			Regenerate: []spec.Regenerate{{Files: []string{"go.sum"}, Run: "go mod tidy"}}, Allow: []string{"src/**"}, Protect: []string{},
			RequireApproval: []spec.Approval{spec.ApproveDeletions, spec.ApproveCritical}, Atomic: true, Agent: spec.BuiltinAgent, Unmetered: true,
			Model: "anthropic/some-model", FallbackModel: "anthropic/other/model:7b", Budget: spec.Budget{Tokens: 2_000_000, USD: 20},
			MaxTasks: new(0), Env: []string{"GOFLAGS", "CI=1"},
		},
		Tasks: []spec.Task{{
			ID: "NET-001", Title: "Give the API client a timeout", Priority: spec.High,
			Instructions:  []string{"Add a 30 s timeout", "Cover it with a test"},
			AffectedFiles: []string{"api/client.go", "api/client_test.go"}, Creates: []string{"client"},
			Validation: spec.Validation{TestCommand: "go test ./api", SuccessCriteria: "All tests pass"},
			Timeout:    spec.Duration(30 * time.Minute), TTL: spec.Duration(24 * time.Hour), MaxAttempts: 2,
			Agent: "claude", Model: spec.AutoModel, Budget: spec.Budget{USD: 1.5},
			AllowedTools: []string{"Bash"}, DisallowedTools: []string{"split_task"}, AllowEmpty: true,
		}, {
			ID: "FMT-001", Title: "gofmt -r 'interface{} -> any' -w api",
			Run: "gofmt -r 'interface{} -> any' -w api\ngo vet ./api\n", Uses: []string{"client"},
		}, {
			ID: "MOVE", Title: "rename a.go to b.go", DependsOn: []string{"FMT-001"},
			Operations: []spec.Operation{{Type: spec.Rename, File: "a.go", To: "b.go"}, {Type: spec.Delete, File: "c.go"}},
		}},
	})
}

func TestOneTaskAndAListOfTasks(t *testing.T) {
	spectest.AssertEqual(t, mustLoad(t, readFixture(t, "operations.json")), &spec.Mission{Tasks: []spec.Task{{
		ID: "RL-002", Title: "Log locked accounts", Priority: spec.High,
		Operations: []spec.Operation{
			{Type: spec.Edit, File: "auth/login.py", Instruction: "Log each account that gets locked"},
			{Type: spec.Create, File: "tests/test_audit.py", Template: "pytest_module"},
		},
		Validation: spec.Validation{TestCommand: "pytest tests/test_audit.py"},
	}}})
	spectest.AssertEqual(t, mustLoad(t, readFixture(t, "tasks.yaml")).Tasks, []spec.Task{
		{ID: "1", Title: "true", Run: "true", AffectedFiles: []string{"api"}},
		{
			ID: "2", Title: "Document the api package", Instructions: []string{"Document the api package"},
			DependsOn: []string{"1"}, Budget: spec.Budget{Tokens: 500_000},
		},
	})
}

func TestEncodingsAndLineEndings(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for _, name := range []string{"mission.yaml", "instructions.json"} {
		text := readFixture(t, name)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for _, saved := range []string{
			crlf, "\ufeff" + text, utf16(unicode.LittleEndian, crlf), utf16(unicode.BigEndian, text),
			"# comment\n---\n" + text + "---\n",
		} {
			spectest.AssertEqual(t, mustLoad(t, saved), mustLoad(t, text))
		}
	}
	text := readFixture(t, "instructions.json")
	spectest.AssertEqual(t, mustLoad(t, strings.ReplaceAll(text, "  ", "\t")), mustLoad(t, text))
}

func TestEquivalentNotations(t *testing.T) {
	for variant, canonical := range map[string]string{
		`{task_id: 010, run: false, title: 1.10, creates: [no, 0x1F]}`:         `{task_id: "010", run: "false", title: "1.10", creates: ["no", "0x1F"]}`,
		`{"task_id": 1.10, "run": "\/ \ud83d\ude00 \u00e9", "title": null}`:    `{task_id: "1.10", run: / 😀 é}`,
		`{TaskID: a, RUN: x, Max-Attempts: "010", Priority: low, ttl: 1 H}`:    `{task_id: a, run: x, max_attempts: 10, priority: LOW, ttl: 1h}`,
		`{task_id: "a/b.c:d é", run: x, title: "two\n \e[1mlines\e[0m"}`:       `{task_id: "a/b.c:d é", run: x, title: two lines}`,
		`{task_id: a, run: x, affected_files: ['.\a\b.go', c//d/]}`:            `{task_id: a, run: x, affected_files: [a/b.go, c/d]}`,
		`{task_id: a, run: x, allow_empty: true, depends_on: []}`:              `{task_id: a, run: x, allow_empty: yes}`,
		`{task_id: a, instructions: "Do a, b\nThen c", run: ""}`:               `{task_id: a, instructions: ["Do a, b\nThen c"], title: "Do a, b"}`,
		`{task_id: a, instructions: x, operations: {type: Delete, file: f}}`:   `{task_id: a, instructions: [x], operations: [{type: delete, file: f}]}`,
		`{goal: x, gate: true, atomic: Yes, agent: Codex, model: OpenAI/X}`:    `{goal: x, gate: "true", atomic: true, agent: codex, model: openai/X}`,
		`{task_id: a, run: x, timeout: 30 min, ttl: 1 Day 2 hours}`:            `{task_id: a, run: x, timeout: 30m, ttl: 26h}`,
		`{goal: x, budget: "2,000,000"}`:                                       `{goal: x, budget: 2M}`,
		`{goal: x, gate: None, budget: 2_000_000, protect: '.github\**'}`:      `{goal: x, gate: none, budget: {tokens: 2M}, protect: [.github/**]}`,
		`{goal: x, allow: "*.{go,md}", env: "GOFLAGS=-tags=a,b", copy: "a\n"}`: `{goal: x, allow: ["*.{go,md}"], env: ["GOFLAGS=-tags=a,b"], copy: [a]}`,
		`{goal: x, budget: {tokens: "1,500,000", usd: 2.50 USD}}`:              `{goal: x, budget: "1.5M,$2.5"}`,
		`[&a {task_id: a, run: &r x, ttl: 1h}, {<<: *a, TASK_ID: b, title: *r}, {task_id: c, <<: [{ttl: 2h}, *a]}]`: `
			[{task_id: a, run: x, ttl: 1h}, {task_id: b, run: x, ttl: 1h}, {task_id: c, run: x, ttl: 2h}]`,
	} {
		spectest.AssertEqual(t, mustLoad(t, variant), mustLoad(t, strings.TrimSpace(canonical)))
	}
}

func TestLongFirstLineMakesAShortTitle(t *testing.T) {
	m := mustLoad(t, "{task_id: a, instructions: "+strings.Repeat("é", 100)+"}")
	spectest.AssertEqual(t, m.Tasks[0].Title, strings.Repeat("é", 69)+"...")
}

func TestFlagsOverrideFileAndFileOverridesDefaults(t *testing.T) {
	defaults := File{".muster.yaml", []byte(
		"{gate: a, base: a, branch: a, atomic: true, protect: [a], allow: [a, b], env: [A], budget: {tokens: 1k, usd: 1}}")}
	file := File{"m.yaml", []byte("{goal: b, gate: b, base: b, atomic: false, protect: [], allow: c, env: , budget: {usd: 2}}")}
	m, err := Load(defaults, file, Flags{Goal: "c", Gate: "c", Agent: "codex", Model: "AUTO", Budget: "3k"}, nil)
	spectest.AssertEqual(t, err, nil)
	spectest.AssertEqual(t, m, &spec.Mission{Goal: "c", Base: "b", Branch: "a", Settings: spec.Settings{
		Gate: "c", Protect: []string{}, Allow: []string{"c"}, Env: []string{"A"},
		Agent: "codex", Model: spec.AutoModel, Budget: spec.Budget{Tokens: 3000, USD: 2},
	}})

	m, err = Load(File{".muster.yaml", []byte("# nothing yet\n")}, File{}, Flags{Goal: "Fix: this, and [that]"}, nil)
	spectest.AssertEqual(t, err, nil)
	spectest.AssertEqual(t, m, &spec.Mission{Goal: "Fix: this, and [that]"})
}

func TestReadFileStopsAnEndlessPipe(t *testing.T) {
	name := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() {
		pipe, err := os.OpenFile(name, os.O_WRONLY, 0)
		for chunk := make([]byte, 1<<16); err == nil; {
			_, err = pipe.Write(chunk)
		}
		_ = pipe.Close()
	}()
	_, err := ReadFile(name)
	spectest.AssertErrors(t, err, name+": the file is over the limit of 16 MiB")
}

// generateChainMission returns a mission file in which each task depends on the one before.
func generateChainMission(tasks int) string {
	var b strings.Builder
	b.WriteString("- {task_id: T0, run: make}\n")
	for i := 1; i < tasks; i++ {
		fmt.Fprintf(&b, `- task_id: T%[1]d
  title: Change number %[1]d
  priority: high
  instructions: [Make the change, Cover it with a test]
  affected_files: [api/%[1]d.go, api/%[1]d_test.go]
  depends_on: [T%[2]d]
  validation: {test_command: go test ./api}
`, i, i-1)
	}
	return b.String()
}

func TestWorkPerTaskDoesNotGrow(t *testing.T) {
	measureCostPerTask := func(tasks int) float64 {
		text := generateChainMission(tasks)
		return testing.AllocsPerRun(1, func() { EstimateParallelism(mustLoad(t, text)) }) / float64(tasks)
	}
	few := measureCostPerTask(100)
	many := measureCostPerTask(2000)
	if many > 1.2*few {
		t.Errorf("%.0f allocations per task with 2000 tasks, and %.0f with 100", many, few)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, tasks := range []int{10_000, spec.MaxTaskCount} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			text := generateChainMission(tasks)
			for b.Loop() {
				mustLoad(b, text)
			}
		})
	}
}

func TestAddedTasksAreCheckedAgainstExistingTasks(t *testing.T) {
	existing := []spec.Task{{ID: "a"}, {ID: "b"}}
	_, err := Load(File{}, File{"m.yaml", []byte("- {task_id: c, run: x, depends_on: b}\n- {task_id: a, run: x}")}, Flags{}, existing)
	spectest.AssertErrors(t, err, `m.yaml:2: task id "a" is repeated`)
}
