//go:build agents && toolchains

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/e2e/redistest"
)

// skippedExampleLines matches the lines of the manual that this test cannot run, and says what covers each instead.
var skippedExampleLines = map[*regexp.Regexp]string{
	regexp.MustCompile(`^(go test|go run \./e2e/bench|task) `):                      "it runs the tests or the benchmarks themselves",
	regexp.MustCompile(`^muster demo`):                                              "TestDemo runs it",
	regexp.MustCompile(`^npm install -g`):                                           ".ci/run installs that package, at a fixed version",
	regexp.MustCompile(`^(docker|kubectl|useradd|install|systemctl) |deploy/\.env`): "it needs an engine, a cluster or root; deploy/check.sh checks its files",
}

func TestToolchainManualsExamplesRun(t *testing.T) {
	t.Parallel()
	for path, text := range readManual(t) {
		for i, block := range codeBlockPattern.FindAllStringSubmatch(text, -1) {
			t.Run(fmt.Sprint(filepath.Base(path), "/", i+1), func(t *testing.T) {
				t.Parallel()
				language := block[1]
				example := block[2]
				switch language {
				case "yaml":
					if strings.HasPrefix(example, "# ~/.config/muster/models.yaml") {
						checkModelsFile(t, example)
						return
					}
					newExampleRunner(t, example).runMission(example)
				case "sh":
					newExampleRunner(t, example).runLines(example)
				case "", "json":
					t.Log("this block shows output")
				default:
					t.Fatalf("cannot run a code block in the language %s", language)
				}
			})
		}
	}
}

func checkModelsFile(t *testing.T, content string) {
	h := newHarness(t)
	h.writeFiles("../home/.config/muster/models.yaml", content)
	requireNoError(t, checkContains(h.runMuster(0, "doctor", "--sandbox", "off"), "models.yaml sets anthropic/"))
}

// exampleRunner runs one example of the manual in the sample project, with servers on loopback.
type exampleRunner struct {
	*testHarness
	model *modelserver.Server
	// replacements holds pairs of a string in an example and its local substitute.
	replacements []string
}

func newExampleRunner(t *testing.T, example string) *exampleRunner {
	project, err := txtar.ParseFile("testdata/manual/project.txtar")
	requireNoError(t, err)
	r := &exampleRunner{testHarness: newHarnessWithoutRepo(t, "MUSTER_HOME=", "JOB_ID=7")}
	for _, file := range project.Files {
		r.writeFiles(file.Name, string(file.Data))
	}
	r.writeFiles("mission.yaml", codeBlockPattern.FindStringSubmatch(readManual(t)["../docs/missions.md"])[2])
	r.runShell("chmod +x scripts/* && git init -q && git add -A && git commit -qm base")
	r.model = modelserver.Start(t, newManualScript(strings.Contains(example, "muster answer")))
	r.env = append(r.env, claude.buildEnv(t, r.model)...)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	r.replacements = []string{
		"ANTHROPIC_API_KEY=...", "ANTHROPIC_API_KEY=$ANTHROPIC_API_KEY", "hub.internal", "127.0.0.1",
		"http://collector.internal:4318", receiver.URL, "https://hooks.slack.com", receiver.URL,
	}
	for _, defaultPort := range []string{"4222", "6379", "7411", "9464"} {
		_, freePort, _ := net.SplitHostPort(findFreeAddress(t))
		r.replacements = append(r.replacements, defaultPort, freePort)
	}
	root, err := filepath.Abs("..")
	requireNoError(t, err)
	for trigger, setUp := range map[string]func(){
		"git clone URL": func() {
			r.replacements = append(r.replacements, "URL", "file://"+root)
			for _, name := range []string{"GOMODCACHE", "GOFLAGS"} { // with these, it need not download or compile its libraries again
				value, err := exec.Command("go", "env", name).Output()
				requireNoError(t, err)
				r.env = append(r.env, name+"="+strings.TrimSpace(string(value)))
			}
		},
		".tar.gz -C": func() { // the archive has the layout that .goreleaser.yaml defines
			r.runShell(`mkdir muster && cp "$(command -v muster)" muster && tar -c muster | gzip -1 > muster_linux_amd64.tar.gz`)
		},
		"~/muster/deploy": func() { requireNoError(t, os.Symlink(root, filepath.Join(r.dir, "home", "muster"))) },
		"redis.internal": func() {
			cert, key := writeCertificate(r.testHarness)
			r.replacements = append(r.replacements, "redis://:PASSWORD@redis.internal", redistest.Start(t), "hub.crt", cert, "hub.key", key)
		},
		" --pr":           func() { newGitHubServer(r.testHarness) },
		"muster backup":   func() { r.runMuster(0, "submit", "-f", "mission.yaml") },
		"../api":          func() { r.runShell("cp -r . ../api && cp -r . ../web") },
		"acp:opencode":    func() { r.writeFiles(".muster.yaml", opencodeOffline) },
		"lessons export ": func() { r.runMuster(0, "lessons", "add", "Run the tests") },
	} {
		if strings.Contains(example, trigger) {
			setUp()
		}
	}
	return r
}

// newManualScript returns a model script that plans one task, and completes any task by adding a file, with each agent's tools.
func newManualScript(asksQuestion bool) func(modelserver.Request) modelserver.Reply {
	const command = `mktemp ./note.XXXXXX`
	task := toolArgs{"task_id": "T", "instructions": "Add a timeout"}
	return func(r modelserver.Request) modelserver.Reply {
		var turns []modelserver.Reply
		switch {
		case r.HasTool("emit_task"):
			turns = append(turns, modelserver.CallTool("emit_task", task))
		case r.HasTool("mcp__muster__emit_task"):
			turns = append(turns, claude.callMusterTool("emit_task", task))
		case r.HasTool("Bash"):
			turns = append(turns, claude.callShell(command))
		case asksQuestion:
			turns = append(turns, modelserver.CallTool("ask_human", toolArgs{"question": "How long?"}))
			fallthrough
		case r.HasTool("write_file"):
			turns = append(turns, modelserver.CallTool("bash", toolArgs{"command": command}))
		case r.HasTool("bash"):
			turns = append(turns, opencode.callShell(command))
		}
		return modelserver.ReplyInOrder(turns...)(r)
	}
}

func (r *exampleRunner) runMission(example string) {
	r.writeFiles("mission.yaml", example)
	runShell := r.runShell
	command := "muster run --json -f mission.yaml"
	if strings.Contains(example, "initdb") {
		servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
		runShell = r.switchToUnprivilegedUser()
		command = `PATH="$PATH:` + strings.Join(servers, ":") + `" ` + command
	}
	if s := parseStatus(r.t, runShell(command)); len(s.Tasks) == 0 || s.Tasks[len(s.Tasks)-1].State != "landed" {
		r.t.Errorf("the last task did not land: %+v", s)
	}
}

var (
	commentPattern = regexp.MustCompile(`\s+# (?:exits with (\d))?.*`)
	// readinessPattern matches what each server logs once it listens.
	readinessPattern = regexp.MustCompile(`hub ready|coordinator ready|ready for jobs|Server is ready|Ready to accept|Open that link`)
)

// runLines runs each line in a new shell, with the environment that the previous line exported.
func (r *exampleRunner) runLines(example string) {
	envFile := filepath.Join(r.dir, "environment")
lines:
	for line := range strings.Lines(example) {
		for pattern, reason := range skippedExampleLines {
			if pattern.MatchString(line) {
				r.t.Logf("not run, since %s: %s", reason, line)
				continue lines
			}
		}
		code := 0
		if match := commentPattern.FindStringSubmatch(line); match != nil {
			code, _ = strconv.Atoi(match[1])
		}
		line = strings.NewReplacer(r.replacements...).Replace(strings.TrimSpace(commentPattern.ReplaceAllString(line, "")))
		if strings.Contains(line, ".internal") || strings.Contains(line, "https://") {
			r.t.Fatalf("this line would connect to an external host: %s", line)
		}
		if server, isBackground := strings.CutSuffix(line, "&"); isBackground {
			r.waitUntilReady(r.startProcess("sh", "-c", "exec env "+server))
			continue
		}
		r.startProcess("sh", "-c", line+"\ncode=$?; env -0 > "+envFile+"; exit $code").expectExit(code)
		savedEnv, err := os.ReadFile(envFile)
		requireNoError(r.t, err)
		r.env = strings.Split(strings.TrimSuffix(string(savedEnv), "\x00"), "\x00")
	}
}

func (r *exampleRunner) waitUntilReady(server *process) {
	requireNoError(r.t, waitUntil(func() error {
		select {
		case <-server.done:
			r.t.Fatalf("the server exited: %s", server)
		default:
		}
		if !readinessPattern.MatchString(server.String()) {
			return fmt.Errorf("the server is not ready: %s", server)
		}
		return nil
	}))
}
