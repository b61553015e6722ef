package registry

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster/muster/worker/ecosystem"
)

var (
	uvCredentialVariablePattern = regexp.MustCompile(`^UV_INDEX_(\w+)_(USERNAME|PASSWORD)$`)
	nonAlphanumericPattern      = regexp.MustCompile(`[^A-Z0-9]`)
)

// pythonIndex is an entry of uv's index list, or of the source list of Poetry, PDM or Pipenv.
type pythonIndex struct {
	Name string `toml:"name" json:"name"`
	URL  string `toml:"url" json:"url"`
}

// uvSettings holds the index settings of uv.toml and of the table tool.uv.
type uvSettings struct {
	Indexes        []pythonIndex `toml:"index"`
	IndexURL       string        `toml:"index-url"`
	ExtraIndexURLs []string      `toml:"extra-index-url"`
	FindLinks      []string      `toml:"find-links"`
	InsecureHosts  []string      `toml:"allow-insecure-host"`
	Pip            *uvSettings   `toml:"pip"`
}

func (l *loader) loadUV() {
	l.ecosystem = ecosystem.Python
	indexURLs := map[string]string{} // by the index's name as it appears in variables
	merged := map[string]any{}
	var output []byte
	for _, path := range []string{"/etc/uv/uv.toml", cmp.Or(l.getenv("UV_CONFIG_FILE"), l.joinXDGConfig("uv/uv.toml"))} {
		content := l.readFile(path)
		var settings uvSettings
		var table map[string]any
		err := cmp.Or(toml.Unmarshal(content, &settings), toml.Unmarshal(content, &table))
		if err != nil {
			output = l.reportInvalidFile("TOML")
			continue
		}
		for _, index := range settings.Indexes {
			indexURLs[toVariableName(index.Name)] = index.URL
		}
		l.addUnverifiedHosts(strings.Join(settings.InsecureHosts, " "))
		l.sanitizeTable(table, keepReferences)
		maps.Copy(merged, table)
	}
	encoded, _ := toml.Marshal(merged) // a decoded document always encodes
	l.addHomeFile(".config/uv/uv.toml", append(output, encoded...))

	l.passVariables("UV_", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS",
		"UV_INDEX_STRATEGY", "UV_INSECURE_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_PYTHON_INSTALL_MIRROR")
	l.addUnverifiedHosts(l.getenv("UV_INSECURE_HOST"))
	for entry := range strings.FieldsSeq(l.getenv("UV_INDEX") + " " + l.getenv("UV_DEFAULT_INDEX")) {
		name, indexURL, _ := strings.Cut(entry, "=")
		indexURLs[toVariableName(name)] = indexURL
	}
	for _, variable := range l.listVariables("UV_INDEX_") {
		parts := uvCredentialVariablePattern.FindStringSubmatch(variable)
		if parts == nil {
			continue
		}
		name := parts[1]
		header := l.newBasicHeader(l.getenv("UV_INDEX_"+name+"_USERNAME"), l.getenv("UV_INDEX_"+name+"_PASSWORD"))
		l.addNamedCredential(name, indexURLs[name], header)
	}
}

// toVariableName returns the name of a registry as uv and Cargo spell it in variables.
func toVariableName(name string) string {
	return nonAlphanumericPattern.ReplaceAllString(strings.ToUpper(name), "_")
}
