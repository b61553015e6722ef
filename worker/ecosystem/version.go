package ecosystem

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// StripOwnVersion returns a manifest or a lock file without the version numbers of the project's own packages. Two files
// with the same result install the same dependencies.
func StripOwnVersion(baseName string, content []byte) []byte {
	switch baseName {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json":
		return stripJSONVersions(content)
	case "Cargo.toml", "pyproject.toml", "Cargo.lock", "uv.lock":
		return stripTOMLVersions(content)
	}
	return content
}

func stripJSONVersions(content []byte) []byte {
	paths := []string{"version"}
	gjson.GetBytes(content, "packages").ForEach(func(directory, _ gjson.Result) bool {
		if !strings.Contains(directory.Str, "node_modules/") {
			paths = append(paths, "packages."+gjson.Escape(directory.Str)+".version")
		}
		return true
	})
	for _, path := range paths {
		if stripped, err := sjson.DeleteBytes(content, path); err == nil {
			content = stripped
		}
	}
	return content
}

var ownTables = []string{"[package]", "[workspace.package]", "[project]", "[tool.poetry]"}

var getVersionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^version\s*=.*$`) })

func stripTOMLVersions(content []byte) []byte {
	var stripped []byte
	for _, table := range splitTables(content) {
		header, _, _ := bytes.Cut(table, []byte("\n"))
		name := string(bytes.TrimSpace(header))
		if slices.Contains(ownTables, name) || name == "[[package]]" && isOwnLockedPackage(table) {
			table = getVersionPattern().ReplaceAll(table, nil)
		}
		stripped = append(stripped, table...)
	}
	return stripped
}

// splitTables splits before each line that starts with a bracket.
func splitTables(content []byte) [][]byte {
	tables := [][]byte{nil}
	for line := range bytes.Lines(content) {
		if line[0] == '[' {
			tables = append(tables, nil)
		}
		tables[len(tables)-1] = append(tables[len(tables)-1], line...)
	}
	return tables
}

// isOwnLockedPackage reports whether an entry of Cargo.lock or uv.lock is a package in the repository.
func isOwnLockedPackage(table []byte) bool {
	_, source, hasSource := bytes.Cut(table, []byte("\nsource = "))
	return !hasSource || bytes.HasPrefix(source, []byte("{ editable ")) || bytes.HasPrefix(source, []byte("{ virtual "))
}

// ListDownloadedCrates returns the names of the packages in a Cargo.lock that come from a registry or from git, and whose
// names no package of the repository shares.
func ListDownloadedCrates(lockFile []byte) map[string]bool {
	downloaded := map[string]bool{}
	var own []string
	for _, table := range splitTables(lockFile) {
		_, rest, _ := bytes.Cut(table, []byte("\nname = \""))
		name, _, _ := bytes.Cut(rest, []byte(`"`))
		downloaded[string(name)] = true
		if isOwnLockedPackage(table) {
			own = append(own, string(name))
		}
	}
	for _, name := range own {
		delete(downloaded, name)
	}
	return downloaded
}
