// Package credential decides which requests get a registry's credential.
package credential

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/worker/network/endpoint"
)

// Credential is a set of request headers for downloads from one registry.
type Credential struct {
	Endpoint endpoint.Endpoint
	// UsesTLS is true if the registry's scheme is https.
	UsesTLS bool
	// PathPrefix is the path of the registry's URL. It starts and ends with a slash.
	PathPrefix string
	// PathSuffix, if set, limits the credential to paths that end with it.
	PathSuffix string
	Header     http.Header
}

// NewAuthorizationHeader returns a header with the Authorization field set to value.
func NewAuthorizationHeader(value string) http.Header { return http.Header{"Authorization": {value}} }

// EncodeBasic returns the token of HTTP basic authentication.
func EncodeBasic(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// SelectHeader returns the header of the credential with the longest matching prefix, or nil if the request is not a download
// from a registry. All credentials must be for the request's endpoint. Among equal prefixes, the first wins.
func SelectHeader(credentials []Credential, request *http.Request) http.Header {
	if !isPlainRead(request) {
		return nil
	}
	var selected Credential
	for _, candidate := range credentials {
		relativePath, isUnderPrefix := strings.CutPrefix(request.URL.Path+"/", candidate.PathPrefix)
		if isUnderPrefix && isAccountPath("/"+strings.ToLower(relativePath)) {
			return nil
		}
		if isUnderPrefix && strings.HasSuffix(request.URL.Path, candidate.PathSuffix) && len(candidate.PathPrefix) > len(selected.PathPrefix) {
			selected = candidate
		}
	}
	return selected.Header
}

// overrideHeaders make some servers use another method or path than that of the request line.
var overrideHeaders = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url"}

// isPlainRead reports whether request is a GET or HEAD whose method and path no server interprets differently.
func isPlainRead(request *http.Request) bool {
	hasHeader := func(name string) bool { return request.Header.Get(name) != "" }
	switch {
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		return false
	case request.ContentLength != 0 || request.URL.Query().Has("_method") || slices.ContainsFunc(overrideHeaders, hasHeader):
		return false
	case strings.ContainsAny(request.URL.Path, "\\;%\x00"):
		return false
	}
	segments := strings.Split(request.URL.Path, "/")
	return !slices.Contains(segments, "..") && !slices.Contains(segments, ".")
}

// isAccountPath reports whether a lower-case path with a slash at each end belongs to a registry's account API, which
// lists tokens and users. npm registries serve that API under /-/, beside tarballs and dist-tags.
func isAccountPath(path string) bool {
	if strings.Contains(path, "/api/v1/me/") {
		return true
	}
	packageName, rest, hasSeparator := strings.Cut(path, "/-/")
	if !hasSeparator {
		return false
	}
	isTarball := strings.Trim(packageName, "/") != "" && strings.HasSuffix(rest, ".tgz/")
	isDistTags := strings.HasPrefix(rest, "package/") && strings.HasSuffix(rest, "/dist-tags/")
	return !isTarball && !isDistTags && rest != "npm/v1/keys/"
}
