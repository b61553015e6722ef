package pullrequest

import (
	"fmt"
	"strings"
	"testing"
)

func TestTokenIsSentOnlyToConfiguredServer(t *testing.T) {
	const public = "acme/widget https://api.github.com/ github.com [GH_TOKEN GITHUB_TOKEN]"
	for _, c := range []struct{ remote, env, expected string }{
		{"https://github.com/acme/widget", "", public},
		{"https://user:secret@GitHub.com/acme/widget.git/", "", public},
		{"git@github.com:acme/widget.git", "GH_HOST=git.example.com", public},
		{"ssh://git@ssh.github.com:443/acme/widget.git", "", public},
		{"git@github.com-work:acme/widget.git", "", public},
		{"work:acme/widget", "", public},
		{"https://github.com/acme/widget", "GITHUB_API_URL=https://api.github.com", public},
		{"git@git.example.com:acme/widget", "GH_HOST=git.example.com", "https://git.example.com/api/v3/ git.example.com [GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN]"},
		{"https://acme.ghe.com/acme/widget", "GH_HOST=acme.ghe.com", "https://api.acme.ghe.com/ acme.ghe.com [GH_TOKEN"},
		{"https://git.example.com/acme/widget", "GITHUB_API_URL=https://git.example.com/api/v3", "https://git.example.com/api/v3/ git.example.com [GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_TOKEN"},
		{"https://git.example.com/acme/widget", "", "set GH_HOST=git.example.com"},
		{"https://github.com-x.example.com/acme/widget", "", "set GH_HOST="},
		{"https://git.example.com/acme/widget", "GITHUB_API_URL=https://api.github.com", "but GITHUB_API_URL is for github.com"},
		{"https://git.example.com/acme/widget", "GITHUB_API_URL=http://git.example.com/api/v3", "must be an https URL"},
		{"/srv/acme/widget.git", "", "is a local directory"},
	} {
		name, value, _ := strings.Cut(c.env, "=")
		s, err := resolveEndpoint([]string{c.remote}, func(key string) string { return map[string]string{name: value}[key] })
		actual := fmt.Sprint(err)
		if err == nil {
			actual = fmt.Sprintln(s, s.api, s.host, s.tokenVariables)
		}
		if !strings.Contains(actual, c.expected) {
			t.Errorf("%s with %q returned %s, expected %s", c.remote, c.env, actual, c.expected)
		}
	}
}
