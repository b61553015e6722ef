package registry

import (
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/credential"
)

// login is a credential that the user has bound to a host, and that applies to each registry found on that host.
type login struct {
	// destination has the port 0 if the login is for every port.
	destination allowlist.Entry
	pathPrefix  string
	ecosystems  []ecosystem.Name
	header      http.Header
}

// registryName identifies a credential that a tool looks up by name.
type registryName struct {
	ecosystem ecosystem.Name
	name      string
}

func newRegistryName(owner ecosystem.Name, name string) registryName {
	return registryName{ecosystem: owner, name: normalizeKey(name)}
}

func (l login) covers(registry Registry) bool {
	return slices.Contains(l.ecosystems, registry.Ecosystem) &&
		l.destination.Covers(allowlist.Entry(registry.Endpoint)) &&
		strings.HasPrefix(registry.URL.Path+"/", l.pathPrefix)
}

// HasLogins reports whether [Settings.BindLogins] can return a credential for any host.
func (s *Settings) HasLogins() bool { return len(s.logins) > 0 }

// HasLoginFor reports whether [Settings.BindLogins] can return a credential for a canonical host.
func (s *Settings) HasLoginFor(host string) bool {
	return slices.ContainsFunc(s.logins, func(l login) bool { return l.destination.Host == host })
}

// BindLogins returns the credentials for registry from .netrc and from npm's entries for its host, most specific first.
func (s *Settings) BindLogins(registry Registry) []credential.Credential {
	logins := slices.DeleteFunc(slices.Clone(s.logins), func(l login) bool { return !l.covers(registry) })
	slices.SortStableFunc(logins, func(a, b login) int { return len(b.pathPrefix) - len(a.pathPrefix) })
	var credentials []credential.Credential
	for _, login := range logins {
		credentials = append(credentials, newCredential(registry, login.header))
	}
	return credentials
}

// HasUnboundCredential reports whether the user has a credential with the name of registry, and no URL for that name.
// Such a credential is never sent: the project alone would choose its destination.
func (s *Settings) HasUnboundCredential(registry Registry) bool {
	return s.unboundNames[newRegistryName(registry.Ecosystem, registry.Name)]
}

// newCredential returns the credential for downloads under registry.
func newCredential(registry Registry, header http.Header) credential.Credential {
	prefix := strings.TrimRight(registry.URL.Path, "/") + "/"
	for _, index := range []string{"/simple/", "/+simple/"} {
		if strings.HasSuffix(prefix, index) { // a Python registry serves its files beside its index
			prefix = strings.TrimSuffix(prefix, index[1:])
		}
	}
	return credential.Credential{Endpoint: registry.Endpoint, UsesTLS: registry.URL.Scheme == "https", PathPrefix: prefix, Header: header}
}

// addCredential records header for the registry at rawURL. It returns false if rawURL is not a URL or header is nil.
func (l *loader) addCredential(rawURL string, header http.Header) bool {
	registry, ok := parseRegistry(rawURL)
	if !ok || header == nil {
		return false
	}
	l.Credentials = append(l.Credentials, newCredential(registry, header))
	return true
}

// addNamedCredential is addCredential for a credential that the tool looks up by name. rawURL is the user's URL for name.
func (l *loader) addNamedCredential(name, rawURL string, header http.Header) {
	isBound := l.addCredential(rawURL, header)
	if !isBound && header != nil {
		l.unboundNames[newRegistryName(l.ecosystem, name)] = true
	}
}

// newHeader returns an Authorization header, or nil if secret is empty or refers to a variable that is not set.
func (l *loader) newHeader(schemePrefix, secret string) http.Header {
	if secret == "" || referencePattern.MatchString(secret) {
		return nil
	}
	l.addSecret(secret)
	return credential.NewAuthorizationHeader(schemePrefix + secret)
}

// newBasicHeader returns an Authorization header for basic authentication, or nil if there is no usable password or user.
func (l *loader) newBasicHeader(username, password string) http.Header {
	if username+password == "" || referencePattern.MatchString(username+password) {
		return nil
	}
	l.addSecret(password)
	return l.newHeader("Basic ", credential.EncodeBasic(username, password))
}
