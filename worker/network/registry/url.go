package registry

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/muster/muster/worker/network/endpoint"
)

var (
	// urlPattern matches a URL in a list that whitespace separates. It skips a prefix such as sparse+ or git+.
	urlPattern       = regexp.MustCompile(`(?i)(https?|socks5h?)://\S+`)
	authorityPattern = regexp.MustCompile(`^(\[[^\]]*\]|[^:@]*)(:[0-9]+)?$`)
)

// splitUserinfo removes the user information from rawURL. Unlike [url.Parse], it accepts unescaped passwords.
func splitUserinfo(rawURL string) (cleanURL string, user *url.Userinfo) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if authorityPattern.MatchString(authority) {
		return rawURL, nil
	}
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		end = strings.IndexByte(rest, '@') // the password has a slash
	}
	if end < 0 {
		return rawURL, nil
	}
	username, password, _ := strings.Cut(rest[:end], ":")
	return scheme + "://" + rest[end+1:], url.UserPassword(unescapeIfValid(username), unescapeIfValid(password))
}

func unescapeIfValid(text string) string {
	unescaped, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return unescaped
}

// StripUserinfo returns rawURL without its user name and password.
func StripUserinfo(rawURL string) string {
	cleanURL, _ := splitUserinfo(rawURL)
	return cleanURL
}

// parseRegistry returns the registry at the first http or https URL in text.
func parseRegistry(text string) (Registry, bool) {
	location, err := url.Parse(StripUserinfo(urlPattern.FindString(text)))
	if err != nil {
		return Registry{}, false
	}
	target, err := endpoint.OfURL(location)
	return Registry{URL: location, Endpoint: target}, err == nil
}

// removeUserinfo returns rawURL without user information, which it records as secret.
func (l *loader) removeUserinfo(rawURL string) string {
	cleanURL, user := splitUserinfo(rawURL)
	if user == nil {
		return cleanURL
	}
	password, _ := user.Password()
	if password == "" {
		l.addSecret(user.Username()) // a token
	}
	l.addSecret(password)
	return cleanURL
}

// addRegistry records the registry at rawURL, and the credential in its user information.
func (l *loader) addRegistry(rawURL string) {
	registry, ok := parseRegistry(rawURL)
	if !ok {
		l.warnf("%s has a registry URL that is not valid", l.source)
		return
	}
	registry.Ecosystem = l.ecosystem
	registry.Source = l.source
	l.Registries = append(l.Registries, registry)
	_, user := splitUserinfo(rawURL)
	if user != nil {
		password, _ := user.Password()
		l.addCredential(rawURL, l.newBasicHeader(user.Username(), password))
	}
}
