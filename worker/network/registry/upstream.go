package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
)

// overridingProxyVariables take precedence over the proxy in each ecosystem's settings files.
var overridingProxyVariables = map[ecosystem.Name][]string{
	ecosystem.Node:   {"npm_config_proxy", "npm_config_https_proxy"},
	ecosystem.Python: {"PIP_PROXY"},
	ecosystem.Rust:   {"CARGO_HTTP_PROXY"},
}

// loadProxyVariables reads the standard variables, which take precedence over every tool's own proxy setting.
func (l *loader) loadProxyVariables() {
	getEitherCase := func(name string) string { return cmp.Or(l.getenv(name), l.getenv(strings.ToLower(name))) }
	l.Upstream.HTTPProxy = l.normalizeProxyURL(cmp.Or(getEitherCase("HTTP_PROXY"), getEitherCase("ALL_PROXY")))
	l.Upstream.HTTPSProxy = l.normalizeProxyURL(cmp.Or(getEitherCase("HTTPS_PROXY"), getEitherCase("ALL_PROXY")))
	l.Upstream.NoProxy = getEitherCase("NO_PROXY")
	l.hasProxyVariables = l.Upstream.HTTPProxy != "" || l.Upstream.HTTPSProxy != ""
}

// normalizeProxyURL adds a missing scheme to rawURL and escapes its user information, which it records as secret.
func (l *loader) normalizeProxyURL(rawURL string) string {
	if slices.Contains([]string{"", "null", "false"}, rawURL) {
		return ""
	}
	if !strings.Contains(rawURL, "://") {
		rawURL = "http://" + rawURL
	}
	cleanURL := l.removeUserinfo(rawURL)
	_, user := splitUserinfo(rawURL)
	if user == nil {
		return cleanURL
	}
	return strings.Replace(cleanURL, "://", "://"+user.String()+"@", 1)
}

// recordProxySetting reports whether the normalized key configures a proxy. If so, and the standard variables name no
// proxy, it makes value the upstream proxy.
func (l *loader) recordProxySetting(key, value string) bool {
	if key == "noproxy" {
		if value != "" && !l.hasProxyVariables {
			l.Upstream.NoProxy = strings.TrimPrefix(l.Upstream.NoProxy+","+value, ",")
		}
		return true
	}
	if key != "proxy" && key != "httpproxy" && key != "httpsproxy" {
		return false
	}
	proxyURL := l.normalizeProxyURL(value)
	if proxyURL == "" {
		return true
	}
	for _, name := range overridingProxyVariables[l.ecosystem] {
		l.ProxyVariables = appendUnique(l.ProxyVariables, name)
	}
	switch {
	case l.hasProxyVariables:
	case key == "httpsproxy":
		l.Upstream.HTTPSProxy = proxyURL
	default:
		l.Upstream.HTTPProxy = proxyURL
		l.Upstream.HTTPSProxy = cmp.Or(l.Upstream.HTTPSProxy, proxyURL)
	}
	return true
}
