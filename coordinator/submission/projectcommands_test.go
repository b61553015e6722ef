package submission

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestDetectProjectCommands(t *testing.T) {
	type files = map[string]string
	const node = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}`
	for _, c := range []struct {
		files                             files
		customSetup, gate, setupSubstring string
	}{
		{files: files{"README": ""}},
		{files: files{"go.mod": "", "package.json": node}, gate: "go test ./..."},
		{files: files{"Cargo.toml": ""}, gate: "cargo test"},
		{files: files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}},
		{files: files{"package.json": `{"scripts": {"test": "node --test"}}`}, gate: "npm test"},
		{files: files{"package.json": node, "node_modules": "", "package-lock.json": ""}, gate: "npm test"},
		{files: files{"package.json": node}, gate: "npm test", setupSubstring: "npm install --no-package-lock"},
		{files: files{"package.json": "\ufeff" + node, "package-lock.json": ""}, gate: "npm test", setupSubstring: "npm ci"},
		{files: files{"package.json": node, "package-lock.json": ""}, customSetup: "./prepare", gate: "npm test", setupSubstring: "./prepare"},
		{files: files{"package.json": node, "pnpm-lock.yaml": ""}, gate: "pnpm test", setupSubstring: "pnpm install --frozen-lockfile"},
		{files: files{"package.json": node, "yarn.lock": "# yarn lockfile v1"}, gate: "yarn test", setupSubstring: "--frozen-lockfile"},
		{files: files{"package.json": node, "yarn.lock": "\r\n__metadata:\r\n"}, gate: "yarn test", setupSubstring: "--immutable"},
		{files: files{"conftest.py": "", "Makefile": "test:"}, gate: "pytest"},
		{files: files{"pyproject.toml": "[dependency-groups]\ndev = ['pytest']", "uv.lock": ""}, gate: "uv run --no-sync pytest", setupSubstring: "uv sync --locked"},
		{files: files{"pyproject.toml": "[project.optional-dependencies]\ndev = ['pytest']", "uv.lock": ""}, gate: "uv run --no-sync pytest", setupSubstring: "--all-extras"},
		{files: files{"pyproject.toml": "[tool.pytest.ini_options]", "poetry.lock": ""}, gate: "poetry run pytest", setupSubstring: "poetry install"},
		{files: files{"requirements.txt": "\xff\xfep\x00y\x00t\x00e\x00s\x00t\x00"}, gate: ".venv/bin/python -m pytest", setupSubstring: "-r requirements.txt"},
		{files: files{"requirements-dev.txt": "pytest", "src": "", "setup.py": ""}, gate: ".venv/bin/python -m pytest", setupSubstring: "-r requirements-dev.txt -e ."},
		{files: files{"requirements.txt": "pytest"}, customSetup: "./prepare", gate: "pytest", setupSubstring: "./prepare"},
		{files: files{"requirements.txt": "flask"}},
		{files: files{"requirements.txt": "pytest", "Makefile": "all:\r\ntest: all\r\n"}, gate: "make test"},
		{files: files{"Makefile": "unittest:"}},
		{files: files{"CMakeLists.txt": "enable_testing()", "Makefile": "test:"}, gate: "cmake -S . -B build && cmake --build build && cd build && ctest --output-on-failure"},
		{files: files{"CMakeLists.txt": "project(library)"}},
		{files: files{"conftest.py": "", "uv.lock": ""}, customSetup: "./prepare", gate: "uv run --locked pytest", setupSubstring: "./prepare"},
		{files: files{"pom.xml": ""}, gate: "mvn --batch-mode test"},
		{files: files{"build.gradle.kts": "", "gradlew": ""}, gate: "./gradlew --no-daemon test"},
	} {
		actual := project{slices.Collect(maps.Keys(c.files)), c.customSetup, func(name string) string { return c.files[name] }}.detectCommands()
		if actual.Gate != c.gate || !strings.Contains(actual.Setup, c.setupSubstring) || c.setupSubstring == "" && actual.Setup != "" {
			t.Errorf("files %q: detected %+v, expected gate %q and a setup containing %q", c.files, actual, c.gate, c.setupSubstring)
		}
	}
}
