// Package registry reads which package registries the user and a project have configured. It separates the user's
// settings into credentials, which stay in the worker, and sanitized files and variables, which jobs get.
package registry

import (
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
)

// Registry is a location that packages are downloaded from.
type Registry struct {
	// URL has no user information.
	URL       *url.URL
	Endpoint  endpoint.Endpoint
	Ecosystem ecosystem.Name
	// Name is the identifier that Maven, Cargo and uv look credentials up by. It may be empty.
	Name string
	// Source is the file or variable that names the registry.
	Source string
}

// Settings is the result of reading the user's files and variables. It is read-only.
type Settings struct {
	Registries  []Registry
	Credentials []credential.Credential
	// Variables are the sanitized environment variables for jobs.
	Variables map[string]string
	// ProxyVariables name the variables that override a proxy in a system-wide settings file, which jobs also read.
	ProxyVariables []string
	// Upstream is the proxy that the user's own tools connect through.
	Upstream httpproxy.Config

	// RootVariables holds the user's variables that name TLS roots.
	RootVariables map[string]string
	// RootPaths are the files and directories of TLS roots that any variable or setting names.
	RootPaths []string
	// InlineRoots holds the PEM certificates that are written in settings files.
	InlineRoots []byte
	// NeedsRootBundle is true if RootVariables cannot express the user's TLS roots.
	NeedsRootBundle bool
	// UnverifiedHosts are the hosts for which the user has disabled certificate verification.
	UnverifiedHosts []string

	// CargoConfig is the sanitized config.toml, or nil if the user has none.
	CargoConfig []byte
	// CargoHome is the user's own CARGO_HOME.
	CargoHome string

	SecretFiles []string
	Secrets     []string
	// Warnings describe the settings that could not be used.
	Warnings []string

	logins []login
	// unboundNames has the names of credentials for which the user's settings give no URL.
	unboundNames map[registryName]bool
	homeFiles    []File
	yarnSettings []byte
	// mavenSettings is the content of the settings element, without proxies.
	mavenSettings []byte
}

// Load reads the user's settings. variableNames lists the variables that are set, and lookupEnv gives their values.
func Load(lookupEnv func(string) (string, bool), variableNames []string) *Settings {
	loader := &loader{
		Settings:      &Settings{Variables: map[string]string{}, RootVariables: map[string]string{}, unboundNames: map[registryName]bool{}},
		lookupEnv:     lookupEnv,
		variableNames: variableNames,
	}
	loader.loadProxyVariables()
	loader.loadRootVariables()
	loader.loadNetrc()
	loader.loadNode()
	loader.loadPip()
	loader.loadUV()
	loader.loadCargo()
	loader.loadMaven()
	loader.loadGo()
	for _, name := range []string{".pypirc", ".gradle/gradle.properties", ".local/share/uv/credentials/credentials.toml"} {
		loader.readFile(loader.joinHome(name)) // only to detect credentials
	}
	for _, registry := range loader.Registries {
		loader.Credentials = append(loader.Credentials, loader.BindLogins(registry)...)
	}
	return loader.Settings
}
