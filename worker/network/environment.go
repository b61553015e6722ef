package network

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/registry"
	"github.com/muster/muster/worker/network/trust"
)

var loopbackHosts = []string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}

// jobEnvironment accumulates what points a job's tools at the proxy and the TLS roots.
type jobEnvironment struct {
	variables   map[string]string
	javaOptions []string
	proxy       registry.JobProxy
}

// configureJob writes the job's settings files and returns its variables. proxyURL is nil if the job gets no proxy.
func (s *Service) configureJob(jobRouter *router, proxyURL *url.URL) ([]string, error) {
	config := jobRouter.config
	environment := jobEnvironment{variables: maps.Clone(s.settings.Variables)}
	if proxyURL != nil {
		environment.useWorkerProxy(s.settings, proxyURL, config.SharesLoopback)
	} else {
		environment.useUpstreamProxy(s.settings)
	}
	files := s.settings.BuildHomeFiles(environment.proxy)
	if s.trust.isCustom {
		rootFiles, err := s.trust.getFiles()
		if err != nil {
			return nil, err
		}
		files = append(files, rootFiles...)
		environment.useRootFiles(config.VisibleHome)
	} else {
		maps.Copy(environment.variables, s.settings.RootVariables)
	}
	environment.setJavaOptions(jobRouter.config.Allowed)
	return environment.listEntries(), s.writeJobFiles(config, files)
}

func (e *jobEnvironment) useWorkerProxy(settings *registry.Settings, proxyURL *url.URL, sharesLoopback bool) {
	e.proxy = registry.JobProxy{URL: proxyURL, DirectHosts: loopbackHosts}
	e.setEitherCase("HTTP_PROXY", proxyURL.String())
	e.setEitherCase("HTTPS_PROXY", proxyURL.String())
	e.setEitherCase("NO_PROXY", strings.Join(loopbackHosts, ","))
	e.variables["NODE_USE_ENV_PROXY"] = "1"
	names := settings.ProxyVariables
	isOnLoopback := func(c credential.Credential) bool { return c.Endpoint.IsLocalhost() }
	if sharesLoopback && slices.ContainsFunc(settings.Credentials, isOnLoopback) {
		// No forwarder can take the registry's port, so pnpm, Yarn, pip and Maven send loopback through the proxy.
		names = slices.Concat(names, []string{"npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY"})
		e.variables["npm_config_noproxy"] = "none.invalid"
		e.proxy.DirectHosts = nil
	}
	for _, name := range names {
		e.variables[name] = proxyURL.String()
	}
}

// useUpstreamProxy passes the user's own proxy, without its credentials.
func (e *jobEnvironment) useUpstreamProxy(settings *registry.Settings) {
	httpProxy := registry.StripUserinfo(settings.Upstream.HTTPProxy)
	httpsProxy := registry.StripUserinfo(settings.Upstream.HTTPSProxy)
	directHosts := slices.Concat(loopbackHosts, strings.Fields(strings.ReplaceAll(settings.Upstream.NoProxy, ",", " ")))
	e.setEitherCase("HTTP_PROXY", httpProxy)
	e.setEitherCase("HTTPS_PROXY", httpsProxy)
	e.setEitherCase("NO_PROXY", strings.Join(directHosts, ","))
	proxyURL, err := url.Parse(httpsProxy)
	if err != nil || proxyURL.Scheme != "http" {
		return
	}
	e.proxy.URL = proxyURL
	for _, host := range directHosts {
		domain := strings.TrimLeft(host, "*.")
		e.proxy.DirectHosts = append(e.proxy.DirectHosts, domain, "*."+domain)
	}
	slices.Sort(e.proxy.DirectHosts)
	e.proxy.DirectHosts = slices.Compact(e.proxy.DirectHosts)
}

func (e *jobEnvironment) setEitherCase(name, value string) {
	if value != "" {
		e.variables[name] = value
		e.variables[strings.ToLower(name)] = value
	}
}

func (e *jobEnvironment) useRootFiles(visibleHome string) {
	for _, name := range registry.BundleVariables {
		e.variables[name] = filepath.Join(visibleHome, bundleName)
	}
	e.javaOptions = append(e.javaOptions,
		"-Djavax.net.ssl.trustStore="+filepath.Join(visibleHome, javaStoreName),
		"-Djavax.net.ssl.trustStoreType=JKS",
		"-Djavax.net.ssl.trustStorePassword="+trust.DefaultStorePassword,
	)
}

// setJavaOptions configures Maven and Gradle. It configures every other JVM only if the mission lists a remote host,
// because JAVA_TOOL_OPTIONS makes each JVM print a line.
func (e *jobEnvironment) setJavaOptions(allowed allowlist.List) {
	options := e.javaOptions
	if e.proxy.URL != nil {
		address, _ := endpoint.OfURL(e.proxy.URL) // it is an http URL
		for _, protocol := range []string{"http", "https"} {
			options = append(options, fmt.Sprintf("-D%[1]s.proxyHost=%[2]s -D%[1]s.proxyPort=%[3]d", protocol, e.proxy.URL.Hostname(), address.Port))
		}
	}
	if len(options) == 0 {
		return
	}
	names := []string{"MAVEN_OPTS", "GRADLE_OPTS"}
	if slices.ContainsFunc(allowed, func(entry allowlist.Entry) bool { return !entry.IsLoopback() && !entry.IsOpen() }) {
		names = append(names, "JAVA_TOOL_OPTIONS")
	}
	for _, name := range names {
		e.variables[name] = strings.Join(options, " ")
	}
}

func (e *jobEnvironment) listEntries() []string {
	entries := make([]string, 0, len(e.variables))
	for name, value := range e.variables {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}
