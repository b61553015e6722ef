package registry

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v4"
)

const yarnSettingsName = ".yarnrc.yml"

// yarnRegistry holds the keys of Yarn 2+ that can be set at the top level, for a scope, or for a registry.
type yarnRegistry struct {
	Server string `yaml:"npmRegistryServer"`
	Token  string `yaml:"npmAuthToken"`
	Ident  string `yaml:"npmAuthIdent"`
}

type yarnSettings struct {
	Default    yarnRegistry            `yaml:",inline"`
	Scopes     map[string]yarnRegistry `yaml:"npmScopes"`
	Registries map[string]yarnRegistry `yaml:"npmRegistries"`
}

func (l *loader) loadYarnClassic(state *npmState) {
	var output []byte
	npmRegistry := state.defaultRegistry
	for _, entry := range parseYarnrc(l.readFile(l.joinHome(".yarnrc"))) {
		value, keep := l.sanitizeNpmSetting(state, entry.key, l.expandReferences(entry.value))
		if keep {
			output = fmt.Appendf(output, "%s %s\n", quoteString(entry.key), value)
		}
	}
	state.defaultRegistry = cmp.Or(npmRegistry, state.defaultRegistry)
	l.addHomeFile(".yarnrc", output)
	l.passVariables("YARN_", "YARN_REGISTRY")
}

func (l *loader) loadYarnBerry() {
	l.passVariables("YARN_", "YARN_NPM_REGISTRY_SERVER", "YARN_UNSAFE_HTTP_WHITELIST", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "YARN_HTTPS_CA_FILE_PATH")
	content := l.readFile(l.joinHome(yarnSettingsName))
	var settings yarnSettings
	var table map[string]any
	err := cmp.Or(unmarshalYAML(content, &settings), unmarshalYAML(content, &table))
	if err != nil {
		l.yarnSettings = l.reportInvalidFile("YAML")
		return
	}
	l.sanitizeTable(table, l.expandReferences)
	delete(table, "networkSettings") // BuildHomeFiles writes its own
	delete(table, "npmRegistries")   // it holds only authentication
	if len(table) > 0 {
		l.yarnSettings, _ = yaml.Marshal(table) // a decoded document always encodes
	}

	defaults := yarnRegistry{
		Server: l.expandReferences(cmp.Or(l.getenv("YARN_NPM_REGISTRY_SERVER"), settings.Default.Server)),
		Token:  cmp.Or(l.getenv("YARN_NPM_AUTH_TOKEN"), settings.Default.Token),
		Ident:  cmp.Or(l.getenv("YARN_NPM_AUTH_IDENT"), settings.Default.Ident),
	}
	for _, scope := range settings.Scopes {
		l.addCredential(cmp.Or(l.expandReferences(scope.Server), defaults.Server), l.newYarnHeader(scope))
	}
	for prefix, registry := range settings.Registries {
		l.bindNodeCredential(l.expandReferences(prefix), "", l.newYarnHeader(registry))
	}
	l.addCredential(defaults.Server, l.newYarnHeader(defaults))
}

// unmarshalYAML accepts a document that is empty or has only comments.
func unmarshalYAML[T any](content []byte, document *T) error {
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			return yaml.Unmarshal(content, document)
		}
	}
	return nil
}

func (l *loader) newYarnHeader(registry yarnRegistry) http.Header {
	token := l.expandReferences(registry.Token)
	ident := l.expandReferences(registry.Ident)
	if token != "" {
		return l.newHeader("Bearer ", token)
	}
	username, password, isPlain := strings.Cut(ident, ":")
	if isPlain {
		return l.newBasicHeader(username, password)
	}
	return l.newHeader("Basic ", ident)
}

// renderYarnSettings adds the proxy to the user's settings, since Yarn 2+ ignores the proxy variables.
func (s *Settings) renderYarnSettings(proxy JobProxy) []byte {
	content := append([]byte{}, s.yarnSettings...)
	if proxy.URL == nil {
		return content
	}
	content = fmt.Appendf(content, "httpProxy: %[1]s\nhttpsProxy: %[1]s\n", quoteString(proxy.URL.String()))
	if len(proxy.DirectHosts) > 0 {
		content = append(content, "networkSettings:\n"...)
	}
	for _, host := range proxy.DirectHosts {
		content = fmt.Appendf(content, "  %s: {httpProxy: \"\", httpsProxy: \"\"}\n", quoteString(host))
	}
	return content
}
