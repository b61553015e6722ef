package registry

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
)

// BundleVariables name a PEM file of TLS roots.
var BundleVariables = strings.Fields(`SSL_CERT_FILE NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO
	NODE_EXTRA_CA_CERTS PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile`)

// rootVariableOf names the variable that replaces each ecosystem's setting for TLS roots.
var rootVariableOf = map[ecosystem.Name]string{
	ecosystem.Node: "NODE_EXTRA_CA_CERTS", ecosystem.Python: "PIP_CERT", ecosystem.Rust: "CARGO_HTTP_CAINFO",
}

func (l *loader) loadRootVariables() {
	for _, name := range append(slices.Clone(BundleVariables), "SSL_CERT_DIR") {
		value := l.getenv(name)
		if value != "" {
			l.RootVariables[name] = value
		}
		for _, path := range filepath.SplitList(value) {
			l.RootPaths = appendUnique(l.RootPaths, path)
		}
	}
}

// recordRootSetting reports whether the normalized key names TLS roots, and if so records value.
func (l *loader) recordRootSetting(key, value string) bool {
	if !slices.Contains([]string{"ca", "ca[]", "cert", "cafile", "cainfo", "cafilepath", "httpscafilepath"}, key) {
		return false
	}
	relativePath, isInHome := strings.CutPrefix(value, "~/")
	switch {
	case strings.Contains(value, "-----BEGIN"):
		l.InlineRoots = append(l.InlineRoots, strings.ReplaceAll(value, `\n`, "\n")+"\n"...)
		l.NeedsRootBundle = true
	case isInHome:
		l.addRootFile(l.joinHome(relativePath))
	case filepath.IsAbs(value):
		l.addRootFile(value)
	}
	return true
}

// addRootFile passes path to jobs in the current ecosystem's variable, if that variable has no other value.
func (l *loader) addRootFile(path string) {
	l.RootPaths = appendUnique(l.RootPaths, path)
	name := rootVariableOf[l.ecosystem]
	if name == "" || cmp.Or(l.RootVariables[name], path) != path {
		l.NeedsRootBundle = true
		return
	}
	l.RootVariables[name] = path
}

// addUnverifiedHosts records each host, host:port or URL in a list that whitespace separates.
func (l *loader) addUnverifiedHosts(list string) {
	for text := range strings.FieldsSeq(list) {
		registry, ok := parseRegistry(cmp.Or(urlPattern.FindString(text), "https://"+text))
		if ok {
			l.UnverifiedHosts = appendUnique(l.UnverifiedHosts, registry.Endpoint.Host)
		}
	}
}
