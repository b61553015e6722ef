package submission

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/muster/muster/shared/charset"
	"github.com/muster/muster/shared/git/checkout"
)

// ProjectCommands are the conventional commands that test a project. Both are empty if its type was not detected.
type ProjectCommands struct {
	Gate string `json:"gate,omitempty"`
	// Setup installs what the gate needs in a fresh checkout, if the gate does not do so itself.
	Setup string `json:"setup,omitempty"`
}

// DetectProjectCommands detects the project type from the root directory of commit, since workspaces contain only
// committed files. If customSetup is not empty, it is the setup, and the gate does not depend on the conventional one.
func DetectProjectCommands(ctx context.Context, userCheckout *checkout.Checkout, commit, customSetup string) (ProjectCommands, error) {
	names, err := userCheckout.ListRootEntries(ctx, commit)
	if err != nil {
		return ProjectCommands{}, err
	}
	return project{names, customSetup, func(name string) string {
		content, _ := userCheckout.ReadFile(ctx, commit, name) // a directory reads as empty
		return content
	}}.detectCommands(), nil
}

type project struct {
	fileNames   []string
	customSetup string
	loadFile    func(name string) string
}

func (p project) hasAnyFile(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.fileNames, name) })
}

func (p project) readFile(name string) string {
	if !p.hasAnyFile(name) {
		return ""
	}
	text, _ := charset.Decode([]byte(p.loadFile(name)), charset.KeepInvalid)
	return string(text)
}

func (p project) anyFileContains(text string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains("\n"+p.readFile(name), text) })
}

func (p project) detectCommands() (commands ProjectCommands) {
	switch node := p.detectNodeCommands(); {
	case p.hasAnyFile("go.mod"):
		commands.Gate = "go test ./..."
	case p.hasAnyFile("Cargo.toml"):
		commands.Gate = "cargo test"
	case node.Gate != "":
		commands = node
	case p.hasAnyFile("pytest.ini", "conftest.py"), p.anyFileContains("[tool.pytest", "pyproject.toml"):
		commands = p.detectPythonCommands()
	case p.anyFileContains("enable_testing", "CMakeLists.txt"), p.anyFileContains("CTest", "CMakeLists.txt"):
		commands.Gate = "cmake -S . -B build && cmake --build build && cd build && ctest --output-on-failure"
	case p.anyFileContains("\ntest:", "Makefile", "makefile", "GNUmakefile"):
		commands.Gate = "make test"
	case p.anyFileContains("pytest", append(p.listRequirementsFiles(), "pyproject.toml", "setup.cfg", "tox.ini")...):
		commands = p.detectPythonCommands()
	case p.hasAnyFile("pom.xml"):
		commands.Gate = p.preferWrapper("mvnw", "mvn") + " --batch-mode test"
	case p.hasAnyFile("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		commands.Gate = p.preferWrapper("gradlew", "gradle") + " --no-daemon test"
	}
	commands.Setup = cmp.Or(p.customSetup, commands.Setup)
	return commands
}

// preferWrapper returns the wrapper script that pins the build tool's version if the project has it, otherwise program.
func (p project) preferWrapper(script, program string) string {
	if p.hasAnyFile(script) {
		return "./" + script
	}
	return program
}

func (p project) detectNodeCommands() ProjectCommands {
	var manifest struct {
		Scripts                       struct{ Test string }
		Dependencies, DevDependencies map[string]json.RawMessage
		Workspaces                    json.RawMessage
	}
	err := json.Unmarshal([]byte(p.readFile("package.json")), &manifest)
	switch test := manifest.Scripts.Test; {
	case err != nil, test == "", strings.Contains(test, "no test specified"):
		return ProjectCommands{}
	case len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) == 0 && !p.hasAnyFile("pnpm-workspace.yaml"), p.hasAnyFile("node_modules"):
		return ProjectCommands{Gate: "npm test"}
	case p.hasAnyFile("pnpm-lock.yaml"):
		return ProjectCommands{"pnpm test", "pnpm install --frozen-lockfile"}
	case p.hasAnyFile("yarn.lock") && p.anyFileContains("\n__metadata:", "yarn.lock"): // Yarn 2 and later
		return ProjectCommands{"yarn test", "yarn install --immutable"}
	case p.hasAnyFile("yarn.lock"):
		return ProjectCommands{"yarn test", "yarn install --frozen-lockfile"}
	case p.hasAnyFile("package-lock.json", "npm-shrinkwrap.json"):
		return ProjectCommands{"npm test", "npm ci"}
	}
	return ProjectCommands{"npm test", "npm install --no-package-lock"}
}

func (p project) listRequirementsFiles() []string {
	return slices.DeleteFunc([]string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "test-requirements.txt"},
		func(name string) bool { return !p.hasAnyFile(name) })
}

func (p project) detectPythonCommands() ProjectCommands {
	// After the conventional setup, a sync would needlessly rebuild the project, because modification times differ between workspaces.
	uvGate := "uv run --no-sync pytest"
	if p.customSetup != "" {
		uvGate = "uv run --locked pytest"
	}
	switch requirements := p.listRequirementsFiles(); {
	case p.hasAnyFile("uv.lock") && p.anyFileContains("[project.optional-dependencies]", "pyproject.toml") && !p.anyFileContains("[dependency-groups]", "pyproject.toml"):
		return ProjectCommands{uvGate, "uv sync --locked --all-extras"} // pytest is then in an extra
	case p.hasAnyFile("uv.lock"):
		return ProjectCommands{uvGate, "uv sync --locked"}
	case p.hasAnyFile("poetry.lock"):
		return ProjectCommands{"poetry run pytest", "poetry install"}
	case len(requirements) == 0, p.customSetup != "":
		return ProjectCommands{Gate: "pytest"}
	default:
		// System packages are not downloaded again. .venv ignores itself, so that it is not part of any change.
		install := "python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore && .venv/bin/python -m pip install pytest -r " + strings.Join(requirements, " -r ")
		if p.hasAnyFile("src") && (p.hasAnyFile("setup.py") || p.anyFileContains("\n[project]", "pyproject.toml")) {
			install += " -e ." // a src layout is not importable from the root directory
		}
		return ProjectCommands{".venv/bin/python -m pytest", install}
	}
}
