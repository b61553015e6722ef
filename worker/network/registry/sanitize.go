package registry

import (
	"regexp"
	"slices"
	"strings"
)

// minSecretLength keeps values such as "true" from being redacted in all output.
const minSecretLength = 8

// These match normalized keys. The package managers use similar names, so one table serves all of them.
var (
	authenticationKeyPattern = regexp.MustCompile(`token|passw|passphrase|secret|credential|auth($|[^o]|oriz)|username|keyring|key(file|filepath|id)?$|certfile|clientcert|^(otp|cert|pass|pwd)$`)
	secretValueKeyPattern    = regexp.MustCompile(`(token|password|passphrase|secret|authident|apikey)$`)
	registryKeyPattern       = regexp.MustCompile(`(registry|registryserver|index|indexurl|findlinks|mirror|disturl|distserver|binarysite|binaryhost)$|^url$`)

	// pathKeys name caches, installation directories and helper programs that do not exist in a job.
	pathKeys = strings.Fields(`cache cachedir cachefolder globalfolder prefix store storedir statedir globaldir globalbindir
		tmp logsdir userconfig globalconfig targetdir builddir yarnpath plugins yarnofflinemirror rustcwrapper`)
	// optionalPathKeys name an output location if their value is an absolute path.
	optionalPathKeys = strings.Fields("target root src log logfile")

	keySeparators = strings.NewReplacer("-", "", "_", "")
)

// normalizeKey makes cache-dir, CACHE_DIR and cacheDir equal.
func normalizeKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

// sanitizeSetting records the registries, credentials, proxy and TLS roots of one setting. It returns the value for jobs,
// or false if jobs must not get the setting.
func (l *loader) sanitizeSetting(key, value string) (sanitized string, keep bool) {
	key = normalizeKey(key)
	isRegistry := registryKeyPattern.MatchString(key) && !strings.Contains(key, "publish")
	switch {
	case l.recordProxySetting(key, value) || l.recordRootSetting(key, value):
		return "", false
	case secretValueKeyPattern.MatchString(key):
		l.addSecret(value)
		return "", false
	case !isRegistry && authenticationKeyPattern.MatchString(key) || slices.Contains(pathKeys, key):
		return "", false
	case slices.Contains(optionalPathKeys, key) && strings.IndexAny(value, "/~") == 0:
		return "", false
	}
	return urlPattern.ReplaceAllStringFunc(l.maskExpandedSecrets(value), func(rawURL string) string {
		if isRegistry {
			l.addRegistry(rawURL)
		}
		return l.removeUserinfo(rawURL)
	}), true
}

// maskExpandedSecrets replaces the secrets that references put into value, except in the user information of a URL.
func (l *loader) maskExpandedSecrets(value string) string {
	visible := urlPattern.ReplaceAllStringFunc(value, l.removeUserinfo)
	for _, secret := range l.expandedSecrets {
		if strings.Contains(visible, secret) {
			l.warnf("%s puts a secret variable into a setting that jobs read, so jobs get that setting without the secret", l.source)
			value = strings.ReplaceAll(value, secret, "redacted")
		}
	}
	return value
}

// sanitizeTable applies sanitizeSetting in place to a decoded TOML or YAML document, whose schema is open.
func (l *loader) sanitizeTable(table map[string]any, expand func(string) string) {
	for key, value := range table {
		sanitized, keep := l.sanitizeValue(key, value, expand)
		if keep {
			table[key] = sanitized
		} else {
			delete(table, key)
		}
	}
}

func (l *loader) sanitizeValue(key string, value any, expand func(string) string) (sanitized any, keep bool) {
	switch typed := value.(type) {
	case string:
		return l.sanitizeSetting(key, expand(typed))
	case map[string]any:
		l.sanitizeTable(typed, expand)
		// A table is named by the user, except for Cargo's form NAME = { value = "..." } of a variable.
		return typed, typed["value"] == nil || !authenticationKeyPattern.MatchString(normalizeKey(key))
	case map[any]any: // YAML with keys that are not strings, which no tool defines
		return nil, false
	case []any:
		items := []any{}
		for _, item := range typed {
			sanitizedItem, keepItem := l.sanitizeValue(key, item, expand)
			if keepItem {
				items = append(items, sanitizedItem)
			}
		}
		value = items
	}
	_, keep = l.sanitizeSetting(key, "")
	return value, keep
}

// keepReferences is the expansion of the formats that have no references to variables.
func keepReferences(text string) string { return text }

func (l *loader) addSecret(value string) {
	if len(value) >= minSecretLength && !referencePattern.MatchString(value) {
		l.Secrets = appendUnique(l.Secrets, value)
	}
}
