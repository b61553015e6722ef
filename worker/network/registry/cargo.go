package registry

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster/muster/worker/ecosystem"
)

// cargoPlaceholderToken satisfies Cargo, which contacts no private registry without a token. The proxy replaces it.
const cargoPlaceholderToken = "added-by-muster"

var cargoVariablePattern = regexp.MustCompile(`^CARGO_REGISTRIES_(\w+)_(INDEX|TOKEN)$`)

type cargoRegistry struct {
	Index string `toml:"index"`
	Token string `toml:"token"`
}

// cargoSettings holds the registry settings of config.toml and credentials.toml.
type cargoSettings struct {
	Default    cargoRegistry            `toml:"registry"`
	Registries map[string]cargoRegistry `toml:"registries"`
	Sources    map[string]struct {
		Registry string `toml:"registry"`
	} `toml:"source"`
}

func (l *loader) loadCargo() {
	l.ecosystem = ecosystem.Rust
	l.CargoHome = cmp.Or(l.getenv("CARGO_HOME"), l.joinHome(".cargo"))
	registries := map[string]cargoRegistry{} // by the registry's name as it appears in variables
	config := l.readCargoFile("config", registries)
	if config != nil {
		l.CargoConfig = l.sanitizeCargoConfig(config)
	}
	l.readCargoFile("credentials", registries)
	for _, variable := range l.listVariables("CARGO_REGISTRIES_") {
		parts := cargoVariablePattern.FindStringSubmatch(variable)
		if parts != nil {
			prefix := "CARGO_REGISTRIES_" + parts[1]
			mergeCargoRegistry(registries, parts[1], cargoRegistry{l.getenv(prefix + "_INDEX"), l.getenv(prefix + "_TOKEN")})
			l.passVariables("CARGO_", variable)
		}
	}
	l.passVariables("CARGO_", "CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "CARGO_REGISTRY_DEFAULT", "CARGO_NET_GIT_FETCH_WITH_CLI", "CARGO_HTTP_PROXY")
	l.passVariables("RUSTUP_", "RUSTUP_DIST_SERVER")
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		l.bindCargoToken(name, registries[name])
	}
}

// readCargoFile merges the registries of a file in CARGO_HOME into registries, and returns its content. As in Cargo,
// the name without an extension takes precedence.
func (l *loader) readCargoFile(baseName string, registries map[string]cargoRegistry) []byte {
	content := l.readFile(joinIfSet(l.CargoHome, baseName+".toml"))
	legacyContent := l.readFile(joinIfSet(l.CargoHome, baseName))
	if legacyContent != nil {
		content = legacyContent
	}
	var settings cargoSettings
	err := toml.Unmarshal(content, &settings)
	if err != nil {
		l.reportInvalidFile("TOML")
	}
	l.addSecret(settings.Default.Token) // it is only for publishing
	for name, registry := range settings.Registries {
		mergeCargoRegistry(registries, toVariableName(name), registry)
	}
	return content
}

func mergeCargoRegistry(registries map[string]cargoRegistry, name string, override cargoRegistry) {
	registries[name] = cargoRegistry{cmp.Or(override.Index, registries[name].Index), cmp.Or(override.Token, registries[name].Token)}
}

func (l *loader) sanitizeCargoConfig(content []byte) []byte {
	var table map[string]any
	err := toml.Unmarshal(content, &table)
	if err != nil {
		return l.reportInvalidFile("TOML")
	}
	if table["include"] != nil {
		l.warnf("%s includes other files, which jobs do not get", l.source)
		delete(table, "include")
	}
	l.sanitizeTable(table, keepReferences)
	encoded, _ := toml.Marshal(table) // a decoded document always encodes
	return encoded
}

// bindCargoToken records the token for the index, and for the crates on the same server, whose path the index chooses.
func (l *loader) bindCargoToken(name string, registry cargoRegistry) {
	header := l.newHeader("", registry.Token)
	l.addSecret(strings.TrimPrefix(registry.Token, "Bearer "))
	l.addNamedCredential(name, registry.Index, header)
	index, ok := parseRegistry(registry.Index)
	if header == nil || !ok {
		return
	}
	for _, suffix := range []string{"/download", ".crate"} {
		download := newCredential(index, header)
		download.PathPrefix = "/"
		download.PathSuffix = suffix
		l.Credentials = append(l.Credentials, download)
	}
	l.Variables["CARGO_REGISTRIES_"+name+"_TOKEN"] = cargoPlaceholderToken
	l.Variables["CARGO_REGISTRIES_"+name+"_CREDENTIAL_PROVIDER"] = "cargo:token"
}
