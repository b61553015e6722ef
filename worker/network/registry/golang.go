package registry

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
)

// goListItemPattern matches an item of GOPROXY.
var goListItemPattern = regexp.MustCompile(`[^,|\s]+`)

// loadGo reads the module settings from the environment and from the file that go env -w writes.
func (l *loader) loadGo() {
	l.ecosystem = ecosystem.Go
	path := cmp.Or(l.getenv("GOENV"), l.joinPlatformConfig("go/env"))
	stored := map[string]string{}
	for line := range strings.Lines(string(l.readFile(path))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		stored[name] = value
	}
	for _, name := range []string{"GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE"} {
		value := cmp.Or(l.getenv(name), stored[name])
		if value == "" {
			continue
		}
		l.source = name
		switch name {
		case "GOPROXY":
			value = goListItemPattern.ReplaceAllStringFunc(value, l.sanitizeGoLocation)
		case "GOSUMDB":
			l.sanitizeGoLocation(getChecksumDatabaseLocation(value))
			value = urlPattern.ReplaceAllStringFunc(value, StripUserinfo)
		case "GOPRIVATE", "GONOPROXY":
			l.addPrivateModuleHosts(value)
		}
		l.Variables[name] = value
	}
}

// toGoURL returns the URL of an item of GOPROXY, where https:// is optional, or "" for a keyword or a directory.
func toGoURL(location string) string {
	switch {
	case strings.HasPrefix(location, "file:") || strings.HasPrefix(location, "/") || !strings.ContainsAny(location, ".:"):
		return ""
	case strings.Contains(location, "://"):
		return location
	}
	return "https://" + location
}

// sanitizeGoLocation records the registry at location, and returns location without user information.
func (l *loader) sanitizeGoLocation(location string) string {
	rawURL := toGoURL(location)
	if rawURL == "" {
		return location
	}
	l.addRegistry(rawURL)
	return l.removeUserinfo(rawURL)
}

// getChecksumDatabaseLocation returns the URL or else the name in a value of the form NAME[+KEY] [URL].
func getChecksumDatabaseLocation(value string) string {
	nameAndKey, location, _ := strings.Cut(value, " ")
	name, _, _ := strings.Cut(nameAndKey, "+")
	return cmp.Or(strings.TrimSpace(location), name)
}

// addPrivateModuleHosts records the host of each pattern that names one. They have no ecosystem, so they get no login:
// such a host serves repositories, and a login would open all of them to the job.
func (l *loader) addPrivateModuleHosts(patterns string) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		host, _, _ := strings.Cut(strings.TrimSpace(pattern), "/")
		registry, ok := parseRegistry("https://" + host)
		if ok {
			registry.Source = l.source
			l.Registries = append(l.Registries, registry)
		}
	}
}

// ParseGoEnv returns the URLs in the output of go env GOPROXY GOSUMDB.
func ParseGoEnv(output string) []string {
	proxies, database, _ := strings.Cut(strings.TrimSpace(output), "\n")
	var urls []string
	for _, location := range append(goListItemPattern.FindAllString(proxies, -1), getChecksumDatabaseLocation(database)) {
		urls = append(urls, toGoURL(location))
	}
	return urls
}
