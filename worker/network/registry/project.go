package registry

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
)

// maxProjectFileSize bounds the memory that one lock file can take.
const maxProjectFileSize = 64 << 20

// skippedDirectories hold other projects' manifests, from which nothing is installed.
var skippedDirectories = strings.Fields(".git node_modules vendor testdata fixtures __fixtures__")

// location is a URL in a project's file.
type location struct {
	url  string
	name string
	// isIndex is true for the root of a registry, and false for one package's download URL.
	isIndex bool
}

// projectFormat describes the files that match one of patterns, which are for the last one or two path elements.
// parse returns the locations that it could read: the project's own tool reports a malformed file.
type projectFormat struct {
	patterns  string
	ecosystem ecosystem.Name
	parse     func(content []byte) []location
}

var projectFormats = []projectFormat{
	{"package-lock.json npm-shrinkwrap.json", ecosystem.Node, parsePackageLock},
	{"yarn.lock", ecosystem.Node, parseYarnLock},
	{"pnpm-lock.yaml", ecosystem.Node, parsePnpmLock},
	{".npmrc", ecosystem.Node, parseProjectNpmrc},
	{".yarnrc", ecosystem.Node, func(content []byte) []location { return selectRegistrySettings(parseYarnrc(content)) }},
	{yarnSettingsName, ecosystem.Node, parseProjectYarnSettings},
	{"uv.lock poetry.lock", ecosystem.Python, parsePythonLock},
	{"pyproject.toml", ecosystem.Python, parsePyproject},
	{"uv.toml", ecosystem.Python, parseProjectUVSettings},
	{"Pipfile.lock", ecosystem.Python, parsePipfileLock},
	{"*requirements*.txt *requirements*.in constraints*.txt requirements/*.txt", ecosystem.Python, parseRequirements},
	{"Cargo.lock", ecosystem.Rust, parseCargoLock},
	{".cargo/config .cargo/config.toml", ecosystem.Rust, parseProjectCargoConfig},
	{"pom.xml .mvn/settings.xml", ecosystem.Maven, parsePOM},
	{"maven-wrapper.properties gradle-wrapper.properties", ecosystem.Maven, parseWrapperProperties},
	{"*.gradle *.gradle.kts", ecosystem.Gradle, parseGradleScript},
}

func (f projectFormat) matches(filePath string) bool {
	baseName := path.Base(filePath)
	for pattern := range strings.FieldsSeq(f.patterns) {
		name := baseName
		if strings.Contains(pattern, "/") {
			name = path.Base(path.Dir(filePath)) + "/" + baseName
		}
		matched, _ := path.Match(pattern, name) // the patterns are valid
		if matched {
			return true
		}
	}
	return false
}

// ScanProject returns the registries and download hosts in a project's lock files and settings. A download host has no
// Ecosystem, so no login binds to it. The scan expands no variable and reads no credential.
func ScanProject(ctx context.Context, files fs.FS) ([]Registry, error) {
	scan := projectScan{seen: map[location]bool{}}
	err := fs.WalkDir(files, ".", func(filePath string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir() && slices.Contains(skippedDirectories, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		index := slices.IndexFunc(projectFormats, func(format projectFormat) bool { return format.matches(filePath) })
		if index < 0 {
			return nil
		}
		info, err := entry.Info()
		if err != nil || info.Size() > maxProjectFileSize {
			return err
		}
		content, err := fs.ReadFile(files, filePath)
		scan.addFile(filePath, projectFormats[index], content)
		return err
	})
	return scan.registries, err
}

type projectScan struct {
	registries []Registry
	seen       map[location]bool
}

func (s *projectScan) addFile(filePath string, format projectFormat, content []byte) {
	for _, found := range format.parse(normalizeText(content)) {
		registry, ok := parseRegistry(found.url)
		if !ok || registry.Endpoint.IsLocalhost() {
			continue
		}
		if found.isIndex {
			registry.Ecosystem = format.ecosystem
			registry.Name = found.name
		} else {
			found.url = registry.Endpoint.String()
		}
		if !s.seen[found] {
			s.seen[found] = true
			registry.Source = filePath
			s.registries = append(s.registries, registry)
		}
	}
}

// FindEndpoints returns the endpoints of the http and https URLs in text.
func FindEndpoints(text string) []endpoint.Endpoint {
	var endpoints []endpoint.Endpoint
	for _, rawURL := range urlPattern.FindAllString(text, -1) {
		registry, ok := parseRegistry(rawURL)
		if ok {
			endpoints = append(endpoints, registry.Endpoint)
		}
	}
	return endpoints
}

func toDownloads(urls ...string) []location {
	var locations []location
	for _, rawURL := range urls {
		locations = append(locations, location{url: rawURL})
	}
	return locations
}

func toIndexes(urls ...string) []location {
	var locations []location
	for _, rawURL := range urls {
		locations = append(locations, location{url: rawURL, isIndex: true})
	}
	return locations
}
