package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const publicHost = "github.com"

// endpoint identifies a repository on a GitHub server, and the sources of its token.
type endpoint struct {
	owner, name string
	api         *url.URL
	// host is the server's name as it is passed to gh.
	host string
	// tokenVariables lists the environment variables that may hold a token for api.
	tokenVariables []string
}

var (
	publicTokenVariables     = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterpriseTokenVariables = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	scpURLPattern            = regexp.MustCompile(`^(?:[^@/]+@)?([^:/]+):(.*)$`)
	ownerAndNamePattern      = regexp.MustCompile(`(?:^|/)([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`)
)

// splitRemote returns an empty host for a local directory.
func splitRemote(address string) (host, path string) {
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		return strings.ToLower(u.Hostname()), u.Path
	}
	if parts := scpURLPattern.FindStringSubmatch(address); parts != nil {
		return strings.ToLower(parts[1]), parts[2]
	}
	return "", address
}

// resolveEndpoint derives the endpoint from a remote's URLs. A remote may be on any server, so it never determines
// where a token is sent: that is github.com, or a server that the environment names.
func resolveEndpoint(addresses []string, getenv func(string) string) (s endpoint, err error) {
	// Git may rewrite a short name to a GitHub URL, or a GitHub URL to that of a mirror.
	for _, address := range addresses {
		if host, path := splitRemote(address); host != "" {
			s, err = resolveHostEndpoint(host, path, getenv)
			if err == nil {
				return s, nil
			}
		}
	}
	if err != nil {
		return s, err
	}
	_, path := splitRemote(addresses[0])
	return resolveHostEndpoint("", path, getenv)
}

func resolveHostEndpoint(host, path string, getenv func(string) string) (s endpoint, err error) {
	if host == "" {
		path = cmp.Or(getenv("GITHUB_REPOSITORY"), path)
	}
	s, err = resolveServer(host, getenv)
	if err != nil {
		return s, err
	}
	parts := ownerAndNamePattern.FindStringSubmatch(path)
	if parts == nil {
		return s, errors.New("the remote's address does not end in OWNER/NAME")
	}
	s.owner = parts[1]
	s.name = parts[2]
	return s, nil
}

func resolveServer(host string, getenv func(string) string) (endpoint, error) {
	configuredHost := strings.ToLower(getenv("GH_HOST"))
	// A host without a dot is an alias in the user's ssh configuration.
	alias := host != "" && !strings.Contains(host, ".")
	if host == "ssh."+publicHost || host == "www."+publicHost || strings.HasPrefix(host, publicHost+"-") && strings.Count(host, ".") == 1 {
		host = publicHost
	}
	if address := getenv("GITHUB_API_URL"); address != "" {
		s, err := parseAPIURL(address)
		if err == nil && host != "" && !alias && host != s.host && host != configuredHost && !isLoopback(s.host) {
			err = fmt.Errorf("the remote is on %s, but GITHUB_API_URL is for %s", host, s.host)
		}
		return s, err
	}
	if alias {
		host = cmp.Or(configuredHost, publicHost)
	}
	switch {
	case host == "":
		return endpoint{}, errors.New("the remote is a local directory, not a repository on GitHub")
	case host != publicHost && host != configuredHost:
		return endpoint{}, fmt.Errorf("the remote is on %s, not %s: if that is GitHub Enterprise, set GH_HOST=%[1]s", host, publicHost)
	case host == publicHost || strings.HasSuffix(host, ".ghe.com"):
		return endpoint{api: &url.URL{Scheme: "https", Host: "api." + host, Path: "/"}, host: host, tokenVariables: publicTokenVariables}, nil
	}
	return endpoint{api: &url.URL{Scheme: "https", Host: host, Path: "/api/v3/"}, host: host, tokenVariables: enterpriseTokenVariables}, nil
}

// parseAPIURL returns the endpoint for GITHUB_API_URL. GITHUB_TOKEN is valid for it, as it is in GitHub Actions.
func parseAPIURL(address string) (endpoint, error) {
	api, err := url.Parse(strings.TrimSuffix(address, "/") + "/")
	if err != nil || api.Host == "" || api.Scheme != "https" && (api.Scheme != "http" || !isLoopback(api.Hostname())) {
		return endpoint{}, errors.New("GITHUB_API_URL must be an https URL, such as https://HOST/api/v3")
	}
	s := endpoint{api: api, host: strings.ToLower(api.Hostname()), tokenVariables: publicTokenVariables}
	if s.host == "api."+publicHost || strings.HasSuffix(s.host, ".ghe.com") {
		s.host = strings.TrimPrefix(s.host, "api.")
	}
	if s.host != publicHost {
		s.tokenVariables = slices.Concat(enterpriseTokenVariables, publicTokenVariables)
	}
	return s, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (s endpoint) findToken(ctx context.Context) (string, error) {
	for _, name := range s.tokenVariables {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return token, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", s.host).Output()
	if token := strings.TrimSpace(string(out)); err == nil && token != "" {
		return token, nil
	}
	return "", fmt.Errorf("there is no token for %s: set %s, or run gh auth login", s.host, s.tokenVariables[0])
}

// getGraphQLURL returns /api/graphql on GitHub Enterprise Server, and graphql under the API's root elsewhere.
func (s endpoint) getGraphQLURL() string {
	return strings.TrimSuffix(s.api.String(), "v3/") + "graphql"
}

func (s endpoint) String() string { return s.owner + "/" + s.name }
