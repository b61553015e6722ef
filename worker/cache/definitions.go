package cache

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/sandbox"
)

// definition describes the cache directory of one tool.
type definition struct {
	// name is its directory in a shared directory.
	name string
	// ecosystem and markers, if set, limit it to the projects of that ecosystem that use one of those files or programs.
	ecosystem ecosystem.Name
	markers   []string
	// variable, if set, tells the tool where the directory is.
	variable string
	// defaultPath is where the tool keeps it. "~" is the home directory, and "~/.cache" stands for XDG_CACHE_HOME.
	defaultPath string
	// subdirectories, if set, are the parts of it that are caches. The rest can hold settings, logs and credentials.
	subdirectories []string
	// privatePattern, if set, matches the entries that hold the user's own data, which are hidden.
	privatePattern string
}

// General names XDG_CACHE_HOME. Programs keep anything there: credentials, other projects' data and build output. So it
// has no layer of the user's, and no job's files stay in it but those of setup, with its snapshot.
const General = "general"

const (
	goModules       = "go-mod"
	mavenRepository = "maven-repository"
	cargoHome       = "cargo"
)

var definitions = []definition{
	{name: "go-build", ecosystem: ecosystem.Go, variable: "GOCACHE", defaultPath: "~/.cache/go-build"},
	{name: goModules, ecosystem: ecosystem.Go, variable: "GOMODCACHE", defaultPath: "~/go/pkg/mod"},

	{name: "npm", ecosystem: ecosystem.Node, variable: "npm_config_cache", defaultPath: "~/.npm", subdirectories: []string{"_cacache"}},
	{name: "corepack", ecosystem: ecosystem.Node, markers: strings.Fields("pnpm pnpm-lock.yaml yarn yarn.lock corepack"), variable: "COREPACK_HOME", defaultPath: "~/.cache/node/corepack"},
	{name: PnpmStore, ecosystem: ecosystem.Node, markers: strings.Fields("pnpm pnpm-lock.yaml"), variable: "npm_config_store_dir", defaultPath: "~/.local/share/pnpm/store"},
	{name: "yarn-global", ecosystem: ecosystem.Node, markers: strings.Fields("yarn yarn.lock"), variable: "YARN_GLOBAL_FOLDER", defaultPath: "~/.yarn/berry"},
	{name: "yarn", ecosystem: ecosystem.Node, markers: strings.Fields("yarn yarn.lock"), defaultPath: "~/.cache/yarn"},
	{name: "node-gyp", ecosystem: ecosystem.Node, defaultPath: "~/.cache/node-gyp"},
	{name: "cypress", ecosystem: ecosystem.Node, defaultPath: "~/.cache/Cypress"},
	{name: "puppeteer", ecosystem: ecosystem.Node, defaultPath: "~/.cache/puppeteer"},
	{name: "playwright", defaultPath: "~/.cache/ms-playwright", privatePattern: "mcp*"},

	{name: "pip", ecosystem: ecosystem.Python, variable: "PIP_CACHE_DIR", defaultPath: "~/.cache/pip"},
	{name: "uv", ecosystem: ecosystem.Python, variable: "UV_CACHE_DIR", defaultPath: "~/.cache/uv"},

	{name: cargoHome, ecosystem: ecosystem.Rust, variable: "CARGO_HOME", defaultPath: "~/.cargo", subdirectories: []string{"registry", "git"}},

	{name: mavenRepository, ecosystem: ecosystem.Maven, defaultPath: "~/.m2/repository"},
	{name: "maven", ecosystem: ecosystem.Maven, variable: "MAVEN_USER_HOME", defaultPath: "~/.m2", subdirectories: []string{"wrapper"}},
	{name: "gradle", ecosystem: ecosystem.Gradle, variable: "GRADLE_USER_HOME", defaultPath: "~/.gradle", subdirectories: []string{"caches/modules-2", "wrapper"}},

	{name: "ccache", defaultPath: "~/.cache/ccache"},
}

// PnpmStore names the store of pnpm.
const PnpmStore = "pnpm-store"

// Project specifies which tools a job is likely to use.
type Project struct {
	Ecosystems []ecosystem.Name
	// Markers are the base names of its manifests, and the words of its commands.
	Markers []string
}

// isOptional reports whether nothing shows that a project uses the tool, except that the user has its cache.
func (d definition) isOptional() bool {
	return d.variable == "" && d.markers == nil && strings.HasPrefix(d.defaultPath, "~/.cache/")
}

func (d definition) isUsedBy(project Project) bool {
	isMarker := func(marker string) bool { return slices.Contains(project.Markers, marker) }
	return (d.ecosystem == "" || slices.Contains(project.Ecosystems, d.ecosystem)) && (d.markers == nil || slices.ContainsFunc(d.markers, isMarker))
}

// findUserPath returns where the user's own shell keeps this cache.
func (d definition) findUserPath(home string) string {
	configured := os.Getenv(d.variable)
	switch {
	case d.ecosystem == ecosystem.Go:
		configured = sandbox.GetGoSetting(d.variable)
		if goPath, _, _ := strings.Cut(sandbox.GetGoSetting("GOPATH"), ":"); d.name == goModules && goPath != "" {
			configured = cmp.Or(configured, filepath.Join(goPath, "pkg/mod"))
		}
	case d.name == PnpmStore && os.Getenv("PNPM_HOME") != "":
		configured = cmp.Or(configured, filepath.Join(os.Getenv("PNPM_HOME"), "store"))
	}
	if isDirectory(configured) {
		return filepath.Clean(configured)
	}
	if name, isInCacheHome := strings.CutPrefix(d.defaultPath, "~/.cache/"); isInCacheHome {
		return filepath.Join(findCacheHome(home), name)
	}
	return home + strings.TrimPrefix(d.defaultPath, "~")
}

func findCacheHome(home string) string {
	if configured := os.Getenv("XDG_CACHE_HOME"); isDirectory(configured) {
		return filepath.Clean(configured)
	}
	return filepath.Join(home, ".cache")
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}
