package probe

import (
	"strings"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/registry"
)

// CargoHomeName is the directory, under the probe's own, that the caller writes Cargo's settings to.
const CargoHomeName = "cache/CARGO_HOME"

const (
	pipArguments = ` download --no-deps --only-binary=:all: --retries=1 --proxy="$HTTPS_PROXY" --dest=packages six`

	cargoManifest = `package = { name = "probe", version = "0.0.0" }
lib = { path = "lib.rs" }
dependencies = { fnv = "1" }
[workspace]
`
	// Maven downloads a parent before it runs any plugin.
	mavenProject = `<project><modelVersion>4.0.0</modelVersion><artifactId>probe</artifactId><packaging>pom</packaging>
<parent><groupId>org.apache</groupId><artifactId>apache</artifactId><version>23</version><relativePath/></parent></project>`
)

var (
	cacheVariables = strings.Fields("CARGO_HOME COREPACK_HOME PIP_CACHE_DIR UV_CACHE_DIR YARN_CACHE_FOLDER npm_config_cache")

	// quietVariables disable prompts, and the downloads and telemetry that would be recorded as registries.
	quietVariables = strings.Fields(`GOTOOLCHAIN=local npm_config_update_notifier=false YARN_ENABLE_TELEMETRY=0
		COREPACK_ENABLE_DOWNLOAD_PROMPT=0 COREPACK_DEFAULT_TO_LATEST=0 COREPACK_ENABLE_AUTO_PIN=0 COREPACK_ENABLE_PROJECT_SPEC=0
		PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1 PIP_REQUIRE_VIRTUALENV=0 PIP_REQUIRE_HASHES=0 UV_PYTHON_DOWNLOADS=never
		RUSTUP_AUTO_INSTALL=0 CARGO_NET_RETRY=1`)

	node   = []ecosystem.Name{ecosystem.Node}
	python = []ecosystem.Name{ecosystem.Python}
)

var probes = []Probe{
	{Program: "go", ecosystems: []ecosystem.Name{ecosystem.Go}, script: `"$0" env GOPROXY GOSUMDB`, parseOutput: registry.ParseGoEnv},
	{Program: "npm", ecosystems: node, script: `"$0" config get registry`, parseOutput: strings.Fields},
	{Program: "pnpm", ecosystems: node, supersededBy: []string{"npm"}, script: `"$0" config get registry`, parseOutput: strings.Fields},
	{
		Program: "yarn", ecosystems: node, parseOutput: strings.Fields,
		script: `"$0" config get registry || "$0" config get npmRegistryServer`, // Yarn 1, and Yarn 2+
	},
	{Program: "corepack", ecosystems: node, supersededBy: []string{"yarn"}, script: `"$0" yarn config get registry`, parseOutput: strings.Fields},
	{
		Program: "cargo", ecosystems: []ecosystem.Name{ecosystem.Rust}, script: `"$0" fetch`,
		files: map[string]string{"Cargo.toml": cargoManifest, "lib.rs": ""},
	},
	{Program: "uv", ecosystems: python, script: `"$0" pip install --no-deps --only-binary=:all: --target=packages six`},
	{Program: "pip3", ecosystems: python, script: `"$0"` + pipArguments},
	{Program: "python3", ecosystems: python, supersededBy: []string{"pip3"}, script: `"$0" -m venv venv; venv/bin/pip` + pipArguments},
	{
		Program: "mvn", ecosystems: []ecosystem.Name{ecosystem.Maven, ecosystem.Gradle},
		script: `"$0" --batch-mode --settings ` + registry.MavenSettingsName + ` -Dmaven.repo.local="$PWD/cache/maven" validate`,
		files:  map[string]string{"pom.xml": mavenProject},
	},
}
