package registry

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/ecosystem"
)

const npmVariablePrefix = "NPM_CONFIG_"

var (
	// npmAuthKeyPattern matches //host/path/:field, or the field alone for the default registry.
	npmAuthKeyPattern = regexp.MustCompile(`(?i)^(?:(//.+):)?(_authToken|_auth|username|_password)$`)
	npmLiteralPattern = regexp.MustCompile(`^(true|false|[0-9]+)$`)
	// npmNetworkKeyPattern selects the variables that the user sets, among those that npm exports to its scripts.
	npmNetworkKeyPattern = regexp.MustCompile(`registry$|proxy$|mirror$|disturl$|^(cafile|strictssl)$`)
)

// npmAuth holds the authentication fields for one URL prefix.
type npmAuth struct {
	token, basicToken, username, encodedPassword string
}

// npmState accumulates the layers of npm's configuration, from the lowest precedence to the highest.
type npmState struct {
	// authByPrefix has keys of the form //host/path/, and "" for the default registry.
	authByPrefix    map[string]npmAuth
	defaultRegistry string
	isUnverified    bool
}

// loadNode reads the settings of npm, pnpm, Yarn and Corepack, which share npm's credentials.
func (l *loader) loadNode() {
	l.ecosystem = ecosystem.Node
	state := &npmState{authByPrefix: map[string]npmAuth{}}
	pnpmDirectory := ".config/pnpm/"
	userPnpmDirectory := l.joinXDGConfig("pnpm")
	if runtime.GOOS == "darwin" {
		pnpmDirectory = "Library/Preferences/pnpm/"
		userPnpmDirectory = cmp.Or(joinIfSet(l.getenv("XDG_CONFIG_HOME"), "pnpm"), l.joinHome(pnpmDirectory))
	}
	l.loadNpmFiles(state, pnpmDirectory+"rc", joinIfSet(userPnpmDirectory, "rc"), joinIfSet(userPnpmDirectory, "auth.ini"))
	l.loadNpmFiles(state, ".npmrc", l.findGlobalNpmrc(), cmp.Or(l.getNpmVariable("userconfig"), l.joinHome(".npmrc")))
	for _, name := range l.listVariables(npmVariablePrefix, "NPM_CONFIG_REGISTRY", "npm_config_registry") {
		key := name[len(npmVariablePrefix):]
		isAuth := l.recordNpmSetting(state, key, l.getenv(name))
		if !isAuth && npmNetworkKeyPattern.MatchString(normalizeKey(key)) {
			l.passVariables(npmVariablePrefix, name)
		}
	}
	l.loadYarnClassic(state)
	l.loadYarnBerry()
	l.loadCorepack()
	for _, prefix := range slices.Sorted(maps.Keys(state.authByPrefix)) {
		l.bindNodeCredential(prefix, state.defaultRegistry, l.newNpmHeader(state.authByPrefix[prefix]))
	}
	for _, registry := range l.Registries {
		if state.isUnverified && registry.Ecosystem == ecosystem.Node {
			l.UnverifiedHosts = appendUnique(l.UnverifiedHosts, registry.Endpoint.Host)
		}
	}
}

func (l *loader) getNpmVariable(key string) string {
	return cmp.Or(l.getenv("npm_config_"+key), l.getenv(npmVariablePrefix+strings.ToUpper(key)))
}

// findGlobalNpmrc returns the path of npm's global file, which by default is relative to the node executable.
func (l *loader) findGlobalNpmrc() string {
	prefix := l.getNpmVariable("prefix")
	if prefix == "" {
		prefix = FindInstallation("node", l.getenv("PATH"))
	}
	return cmp.Or(l.getNpmVariable("globalconfig"), joinIfSet(prefix, filepath.Join("etc", "npmrc")))
}

// loadNpmFiles merges the files at paths into the job's file outputName.
func (l *loader) loadNpmFiles(state *npmState, outputName string, paths ...string) {
	var output []byte
	for _, path := range paths {
		settings, err := parseNpmrc(l.readFile(path))
		if err != nil {
			l.reportInvalidFile("INI")
		}
		for _, entry := range settings {
			key := l.expandReferences(entry.key)
			value, keep := l.sanitizeNpmSetting(state, key, l.expandReferences(entry.value))
			if keep {
				output = fmt.Appendf(output, "%s=%s\n", key, value)
			}
		}
	}
	l.addHomeFile(outputName, output)
}

// sanitizeNpmSetting returns the encoded value for a job's file, or false if jobs must not get the setting.
func (l *loader) sanitizeNpmSetting(state *npmState, key, value string) (encoded string, keep bool) {
	isAuth := l.recordNpmSetting(state, key, value)
	if isAuth || strings.HasPrefix(key, "//") {
		return "", false
	}
	value, keep = l.sanitizeSetting(key, value)
	if npmLiteralPattern.MatchString(value) {
		return value, keep
	}
	return quoteString(value), keep && !referencePattern.MatchString(value) // Yarn fails on a reference to an unset variable
}

// recordNpmSetting updates state, and reports whether key is an authentication field.
func (l *loader) recordNpmSetting(state *npmState, key, value string) (isAuth bool) {
	switch normalizeKey(key) {
	case "registry":
		state.defaultRegistry = value
	case "strictssl":
		state.isUnverified = value == "false"
	}
	parts := npmAuthKeyPattern.FindStringSubmatch(key)
	if parts == nil {
		return false
	}
	auth := state.authByPrefix[parts[1]]
	switch strings.ToLower(parts[2]) {
	case "_authtoken":
		auth.token = value
	case "_auth":
		auth.basicToken = value
	case "username":
		auth.username = value
	case "_password":
		auth.encodedPassword = value
		l.addSecret(value)
	}
	state.authByPrefix[parts[1]] = auth
	return true
}

func (l *loader) newNpmHeader(auth npmAuth) http.Header {
	switch {
	case auth.token != "":
		return l.newHeader("Bearer ", auth.token)
	case auth.basicToken != "":
		return l.newHeader("Basic ", auth.basicToken)
	}
	password, err := base64.StdEncoding.DecodeString(auth.encodedPassword)
	if err != nil || len(password) == 0 {
		return nil
	}
	return l.newBasicHeader(auth.username, string(password))
}

// bindNodeCredential records header for the URLs under prefix, which has the form //host/path/ or is a URL. An empty
// prefix stands for defaultRegistry.
//
// A prefix often covers a whole server, with its account API. So if the user has registries under it, the credential
// covers only those, the project's, and tarballs. The scheme is https unless the user's own URL says otherwise.
func (l *loader) bindNodeCredential(prefix, defaultRegistry string, header http.Header) {
	if header == nil {
		return
	}
	if !strings.HasPrefix(prefix, "//") {
		l.addCredential(cmp.Or(prefix, defaultRegistry), header)
		return
	}
	scope, ok := parseRegistry("https:" + prefix)
	if !ok {
		l.warnf("a credential in the settings of npm or Yarn is for %q, which is not //host/path/", prefix)
		return
	}
	plainScope, _ := parseRegistry("http:" + prefix)
	usesScheme := func(candidate Registry) bool {
		return slices.ContainsFunc(l.Registries, func(registry Registry) bool {
			return registry.Endpoint == candidate.Endpoint && registry.URL.Scheme == candidate.URL.Scheme
		})
	}
	if !usesScheme(scope) && (usesScheme(plainScope) || scope.Endpoint.IsLocalhost()) {
		scope = plainScope
	}
	scopeCredential := newCredential(scope, header)
	hostLogin := login{allowlist.Entry(scope.Endpoint), scopeCredential.PathPrefix, []ecosystem.Name{ecosystem.Node}, header}
	if slices.ContainsFunc(l.Registries, hostLogin.covers) {
		scopeCredential.PathSuffix = ".tgz"
		l.logins = append(l.logins, hostLogin)
	}
	l.Credentials = append(l.Credentials, scopeCredential)
}

func (l *loader) loadCorepack() {
	l.passVariables("COREPACK_", "COREPACK_NPM_REGISTRY")
	for _, name := range []string{"COREPACK_INTEGRITY_KEYS", "COREPACK_ENABLE_STRICT", "COREPACK_ENABLE_NETWORK", "COREPACK_DEFAULT_TO_LATEST"} {
		value, isSet := l.lookupEnv(name)
		if isSet {
			l.Variables[name] = value
		}
	}
	registryURL := l.getenv("COREPACK_NPM_REGISTRY")
	l.addCredential(registryURL, l.newHeader("Bearer ", l.getenv("COREPACK_NPM_TOKEN")))
	l.addCredential(registryURL, l.newBasicHeader(l.getenv("COREPACK_NPM_USERNAME"), l.getenv("COREPACK_NPM_PASSWORD")))
}
