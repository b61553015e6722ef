package admission

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/pathset"
)

const (
	largeBinaryBytes = 1 << 20
	// binaryProbeBytes is the length of the prefix in which git searches for a NUL byte to classify a file as binary.
	binaryProbeBytes = 8000
)

// generatedDirectories contain dependencies or a tool's output at any depth.
var generatedDirectories = strings.Fields(`node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache .nyc_output
	.venv venv site-packages __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox htmlcov
	.gradle CMakeFiles .dart_tool .terraform .zig-cache zig-out Pods DerivedData`)

// outputDirectories maps names that source directories also use to the manifests that mark them as build output.
// The manifest must be in the parent directory. "." matches the root of the repository.
var outputDirectories = map[string][]string{
	"dist":     {".", "package.json", "pyproject.toml", "setup.py"},
	"build":    {".", "package.json", "pyproject.toml", "setup.py", "build.gradle", "build.gradle.kts", "CMakeLists.txt"},
	"target":   {".", "Cargo.toml", "pom.xml", "build.sbt"},
	"vendor":   {".", "go.mod", "composer.json", "Gemfile", "Cargo.toml"},
	"coverage": {"package.json", "Gemfile"},
	"out":      {"package.json", "tsconfig.json"},
	"deps":     {"mix.exs"},
	"_build":   {".", "mix.exs", "conf.py"},
}

var (
	generatedFileName = regexp.MustCompile(`\.(py[co]|class|o|a|so|dylib|dll|exe|rlib|tsbuildinfo)$|^(\.coverage|coverage\.out|\.DS_Store|\.eslintcache)$`)
	dotenvName        = regexp.MustCompile(`^\.env(\.(local|dev|development|staging|prod|production))*$`)
	// executableMagic has the first bytes of ELF and Mach-O files.
	executableMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
)

// ArtifactScanner collects the build output, dependency directories, dotenv files and large binaries that one change adds.
type ArtifactScanner struct {
	Store *store.Store
	// StartTree is the tree that the change applies to. Its files and directories are not artifacts.
	StartTree string
	// Declared are the task's files. A pattern that names an artifact exempts it.
	Declared []string

	artifacts []string
}

// Scan classifies one path of the change. A deleted file is tracked, so it is never an artifact.
func (s *ArtifactScanner) Scan(file string, content []byte) error {
	tracked, err := s.isTracked(file)
	if err != nil || tracked {
		return err
	}
	directory, err := s.findGeneratedDirectory(file)
	switch {
	case err != nil:
		return err
	case directory != "":
		if !s.isDeclaredByName(file, path.Base(directory)) {
			s.artifacts = append(s.artifacts, directory+"/")
		}
	case isGeneratedFile(path.Base(file), content):
		if !s.isDeclaredByName(file, path.Base(file)) {
			s.artifacts = append(s.artifacts, file)
		}
	case len(content) >= largeBinaryBytes && bytes.IndexByte(content[:binaryProbeBytes], 0) >= 0:
		if !s.isDeclaredByName(file, strings.Split(file, "/")...) {
			s.artifacts = append(s.artifacts, file)
		}
	}
	return nil
}

// Artifacts returns the sorted paths. A directory ends in a slash, and its files are not listed.
func (s *ArtifactScanner) Artifacts() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.artifacts)))
}

func isGeneratedFile(name string, content []byte) bool {
	isExecutable := slices.ContainsFunc(executableMagic, func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) })
	return isExecutable || generatedFileName.MatchString(name) || dotenvName.MatchString(name)
}

func (s *ArtifactScanner) isTracked(name string) (bool, error) {
	entry, _, err := s.Store.LookupPath(s.StartTree, name)
	return entry.Mode != 0, err
}

// findGeneratedDirectory returns the outermost new directory above file that a tool generates, or "".
func (s *ArtifactScanner) findGeneratedDirectory(file string) (string, error) {
	directory := "."
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		generated, err := s.isGeneratedDirectory(directory, name)
		if err != nil {
			return "", err
		}
		directory = path.Join(directory, name)
		if !generated {
			continue
		}
		// A project that commits such a directory expects changes to add to it.
		tracked, err := s.isTracked(directory)
		if err != nil || tracked {
			return "", err
		}
		return directory, nil
	}
	return "", nil
}

func (s *ArtifactScanner) isGeneratedDirectory(parent, name string) (bool, error) {
	if slices.Contains(generatedDirectories, name) || strings.HasSuffix(name, ".egg-info") {
		return true, nil
	}
	for _, manifest := range outputDirectories[name] {
		if manifest == "." {
			if parent == "." {
				return true, nil
			}
			continue
		}
		tracked, err := s.isTracked(path.Join(parent, manifest))
		if err != nil || tracked {
			return tracked, err
		}
	}
	return false, nil
}

// isDeclaredByName reports whether a declared pattern matches file, and has a non-wildcard element that matches one of names.
// For example, web/** does not declare web/node_modules, and ** declares nothing.
func (s *ArtifactScanner) isDeclaredByName(file string, names ...string) bool {
	matchesName := func(element string) bool {
		isWildcard := strings.Trim(element, "*.") == ""
		return !isWildcard && slices.ContainsFunc(names, func(name string) bool { return pathset.Match([]string{element}, name) })
	}
	return slices.ContainsFunc(s.Declared, func(pattern string) bool {
		return pathset.Match([]string{pattern}, file) && slices.ContainsFunc(strings.Split(pattern, "/"), matchesName)
	})
}
