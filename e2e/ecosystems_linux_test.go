//go:build toolchains

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sampleProject depends on one package from its ecosystem's registry, and passes its tests while the file `answer` holds 42.
type sampleProject struct {
	files []string
	// lock is the command that writes the lock file.
	lock string
}

var nodeFiles = []string{
	".gitignore", "node_modules\n.yarn\n.pnp.*\n",
	"package.json", `{"name": "app", "version": "1.0.0", "scripts": {"test": "node test.js"}, "dependencies": {"is-number": "7.0.0"}}`,
	"test.js", `const answer = require('fs').readFileSync('answer', 'utf8'); require('assert')(require('is-number')(answer) && answer == 42)`,
}

var sampleProjects = map[string]sampleProject{
	"go": {lock: "go mod tidy", files: []string{
		"go.mod", "module example.com/app\ngo 1.21\nrequire github.com/google/uuid v1.6.0\n",
		"app_test.go", `package app
import ("os"; "testing"; "github.com/google/uuid")
func TestAnswer(t *testing.T) { if answer, _ := os.ReadFile("answer"); string(answer) != "42\n" { t.Fatal(uuid.Nil) } }`,
	}},
	"npm":  {lock: "npm install --no-audit --no-update-notifier", files: nodeFiles},
	"pnpm": {lock: "pnpm install", files: nodeFiles},
	"yarn": {lock: "yarn install", files: nodeFiles},
	"uv": {lock: "uv sync", files: []string{
		".gitignore", ".venv\n.pytest_cache\n",
		"pyproject.toml", "[project]\nname = 'app'\nversion = '1.0.0'\nrequires-python = '>=3.9'\n[dependency-groups]\ndev = ['pytest']\n",
		"test_app.py", "def test_answer():\n    assert int(open('answer').read()) == 42\n",
	}},
	"cargo": {lock: "cargo test", files: []string{
		".gitignore", "target\n",
		"Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\nitoa = '1'\n",
		"src/lib.rs", `#[test] fn answer() { assert_eq!(include_str!("../answer").trim(), itoa::Buffer::new().format(42)) }`,
	}},
	"maven": {lock: "true", files: []string{
		".gitignore", "target\n",
		"pom.xml", `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
		"src/test/java/AppTest.java", `public class AppTest { @org.junit.Test public void answer() throws Exception {
org.junit.Assert.assertEquals(42, new java.util.Scanner(new java.io.File("answer")).nextInt()); } }`,
	}},
	"cmake": {lock: "true", files: []string{
		".gitignore", "build\n",
		"CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nenable_testing()\nadd_executable(app app.c)\nadd_test(NAME app COMMAND app)\n",
		"app.c", "int main(void) { return 42 !=\n#include \"answer\"\n; }\n",
	}},
}

// useOwnToolchains gives the user the test's own toolchains, TLS roots and proxies, but none of its caches.
func (h *testHarness) useOwnToolchains() {
	home, err := os.UserHomeDir()
	requireNoError(h.t, err)
	h.env = append(h.env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")), "PYTHONDONTWRITEBYTECODE=1")
	for name := range strings.FieldsSeq("PYENV_ROOT JAVA_HOME SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS HTTPS_PROXY NO_PROXY") {
		if value, isSet := os.LookupEnv(name); isSet {
			h.env = append(h.env, name+"="+value)
		}
	}
}

// Each project runs with the gate and the setup that Muster detects, and downloads through the closed sandbox where the
// user's caches do not help. Cold builds need the machine, so no other test runs beside these.
func TestToolchainProjectsLandWithDefaultSettings(t *testing.T) {
	for name, project := range sampleProjects {
		t.Run(name, func(t *testing.T) {
			runInEachSandboxMode(t, append([]string{"answer", "42\n"}, project.files...), func(t *testing.T, h *testHarness) {
				h.useOwnToolchains()
				h.runShell(project.lock + " && git add -A && git commit -q --allow-empty -m lock")
				s := h.runForStatus(0, "run", "-f", h.writeMission("{task_id: good, max_attempts: 1, run: touch README}"))
				h.expectOutput("git diff --name-only main "+s.Branch, "README")
				s = h.runForStatus(1, "run", "-f", h.writeMission("{task_id: bad, max_attempts: 1, run: echo 41 > answer}"))
				requireNoError(t, s.checkStates("bad=failed"))
				requireNoError(t, checkContains(s.getTask("bad").Error, "the gate"))
			})
		})
	}
}

func TestToolchainCargoReusesOnlyTheCompiledDependencies(t *testing.T) {
	t.Parallel()
	h := newHarness(t, append([]string{"answer", "42\n"}, sampleProjects["cargo"].files...)...)
	h.useOwnToolchains()
	h.runShell("cargo test && git add -A && git commit -qm lock")
	h.runMuster(0, "run", "--gate", "cargo test --verbose 2>&1", "-f", h.writeMission("{task_id: A, run: touch README}"))
	log := h.runMuster(0, "logs", "A")
	requireNoError(t, checkContains(log, "Fresh itoa"))
	requireNoError(t, checkContains(log, "Compiling app"))
}
