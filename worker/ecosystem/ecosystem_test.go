package ecosystem

import (
	"slices"
	"strings"
	"testing"
)

func TestOfFile(t *testing.T) {
	for baseName, expected := range map[string]Name{
		"go.mod": Go, "yarn.lock": Node, "dev-requirements.txt": Python, "Cargo.lock": Rust, "pom.xml": Maven,
		"build.gradle.kts": Gradle, "Gemfile.lock": Other, "main.go": "", "notes.txt": "",
	} {
		if actual := OfFile(baseName); actual != expected {
			t.Errorf("OfFile(%q) = %q, expected %q", baseName, actual, expected)
		}
	}
}

func TestOfCommand(t *testing.T) {
	actual := OfCommand(`cd "web" && npm ci;./mvnw -q test # gopher`)
	if expected := []Name{Node, Maven}; !slices.Equal(actual, expected) {
		t.Errorf("OfCommand returned %v, expected %v", actual, expected)
	}
}

func TestStripOwnVersionKeepsTheVersionsOfDependencies(t *testing.T) {
	for baseName, template := range map[string]string{
		"package.json":      "\ufeff{\"name\": \"app\", \"version\": \"OWN\", \"dependencies\": {\"version\": \"DEPENDENCY\"}}",
		"package-lock.json": `{"version": "OWN", "packages": {"": {"version": "OWN"}, "libs/a.b": {"version": "OWN"}, "node_modules/x": {"version": "DEPENDENCY"}}}`,
		"Cargo.toml":        "[package]\r\nversion = \"OWN\"\r\n[dependencies.x]\r\nversion = \"DEPENDENCY\"\r\n",
		"pyproject.toml":    "[project]\nversion = 'OWN'\ndependencies = ['x==DEPENDENCY']\n",
		"Cargo.lock":        "[[package]]\nname = \"app\"\nversion = \"OWN\"\n\n[[package]]\nname = \"x\"\nversion = \"DEPENDENCY\"\nsource = \"registry\"\n",
		"uv.lock":           "[[package]]\nversion = \"OWN\"\nsource = { editable = \".\" }\n[[package]]\nversion = \"DEPENDENCY\"\nsource = { registry = \"r\" }\n",
	} {
		strip := func(own, dependency string) string {
			return string(StripOwnVersion(baseName, []byte(strings.NewReplacer("OWN", own, "DEPENDENCY", dependency).Replace(template))))
		}
		if strip("1", "1") != strip("2", "1") || strip("1", "1") == strip("1", "2") {
			t.Errorf("%s is stripped to %q", baseName, strip("1", "2"))
		}
	}
}

func TestListDownloadedCrates(t *testing.T) {
	crates := ListDownloadedCrates([]byte("version = 4\n[[package]]\nname = \"app\"\n[[package]]\nname = \"app\"\nsource = \"r\"\n[[package]]\nname = \"x\"\nsource = \"r\"\n"))
	if len(crates) != 1 || !crates["x"] {
		t.Errorf("got %v, expected only x", crates)
	}
}
