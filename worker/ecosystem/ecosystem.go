// Package ecosystem maps file names and commands to the package ecosystems that they belong to.
package ecosystem

import (
	"path"
	"slices"
	"strings"
)

// Name identifies a package ecosystem. The zero value is none.
type Name string

// The ecosystems. Other covers those whose manifests are recognized, but whose caches and registries are not.
const (
	Go     Name = "go"
	Node   Name = "node"
	Python Name = "python"
	Rust   Name = "rust"
	Maven  Name = "maven"
	Gradle Name = "gradle"
	Other  Name = "other"
)

// definition holds base name patterns in the syntax of [path.Match], and program names.
type definition struct {
	name      Name
	lockFiles []string
	manifests []string
	programs  []string
}

var definitions = []definition{
	{
		name:      Go,
		lockFiles: strings.Fields("go.sum go.work.sum"),
		manifests: strings.Fields("go.mod go.work"),
		programs:  strings.Fields("go gotestsum golangci-lint"),
	},
	{
		name:      Node,
		lockFiles: strings.Fields("package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock"),
		manifests: strings.Fields("package.json pnpm-workspace.yaml .npmrc .yarnrc* .nvmrc .node-version deno.json*"),
		programs:  strings.Fields("npm npx pnpm pnpx yarn corepack bun bunx deno"),
	},
	{
		name:      Python,
		lockFiles: strings.Fields("uv.lock poetry.lock pdm.lock Pipfile.lock pylock*.toml"),
		manifests: strings.Fields(`pyproject.toml setup.py setup.cfg Pipfile uv.toml *requirements*.txt *requirements*.in
			constraints*.txt environment.y*ml .python-version`),
		programs: strings.Fields("pip pip3 pipx uv uvx poetry pdm pipenv tox nox hatch"),
	},
	{
		name:      Rust,
		lockFiles: strings.Fields("Cargo.lock"),
		manifests: strings.Fields("Cargo.toml rust-toolchain*"),
		programs:  strings.Fields("cargo"),
	},
	{
		name:      Maven,
		manifests: strings.Fields("pom.xml"),
		programs:  strings.Fields("mvn mvnw"),
	},
	{
		name:      Gradle,
		lockFiles: strings.Fields("gradle.lockfile"),
		manifests: strings.Fields("*.gradle *.gradle.kts *.versions.toml"),
		programs:  strings.Fields("gradle gradlew"),
	},
	{
		name:      Other,
		lockFiles: strings.Fields("*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json Package.resolved"),
		manifests: strings.Fields(`Gemfile *.gemspec .ruby-version composer.json mix.exs pubspec.yaml Package.swift Podfile
			*.csproj Directory.Packages.props .tool-versions mise.toml .gitmodules`),
	},
}

// OfFile returns the ecosystem of a manifest or a lock file, or the zero Name for any other baseName.
func OfFile(baseName string) Name {
	for _, d := range definitions {
		if matchesAny(d.lockFiles, baseName) || matchesAny(d.manifests, baseName) {
			return d.name
		}
	}
	return ""
}

// OfCommand returns the ecosystems whose programs a shell command names.
func OfCommand(command string) []Name {
	words := SplitWords(command)
	var names []Name
	for _, d := range definitions {
		isProgram := func(word string) bool { return slices.Contains(d.programs, path.Base(word)) }
		if slices.ContainsFunc(words, isProgram) {
			names = append(names, d.name)
		}
	}
	return names
}

// SplitWords splits a shell command at whitespace, quotes and operators. It evaluates nothing.
func SplitWords(command string) []string {
	return strings.FieldsFunc(command, func(c rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()='\"`", c) })
}

func matchesAny(patterns []string, baseName string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Most patterns are literal, and this runs for each file of a repository.
		if !strings.Contains(pattern, "*") {
			return pattern == baseName
		}
		matched, _ := path.Match(pattern, baseName) // the patterns are valid
		return matched
	})
}
