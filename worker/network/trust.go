package network

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/registry"
	"github.com/muster/muster/worker/network/trust"
)

// The names of the TLS roots in a job's home directory.
const (
	bundleName    = ".muster-roots.pem"
	javaStoreName = ".muster-roots.jks"
)

var (
	// systemPathPattern matches the directories that every job can read.
	systemPathPattern        = regexp.MustCompile(`^/(etc|usr|nix|private/etc)/`)
	javaStorePattern         = regexp.MustCompile(`-Djavax\.net\.ssl\.trustStore=(\S+)`)
	javaStorePasswordPattern = regexp.MustCompile(`-Djavax\.net\.ssl\.trustStorePassword=(\S+)`)
)

// trustStore holds the TLS state of a worker. Each part is computed on its first use.
type trustStore struct {
	settings *registry.Settings
	getenv   func(string) string
	// needsAuthority is true if the proxy may terminate TLS.
	needsAuthority bool
	// isCustom is true if jobs need roots that they cannot read where the user keeps them.
	isCustom bool

	getAuthority func() (*trust.Authority, error)
	getRoots     func() trust.Roots
	getPool      func() *x509.CertPool
	// getFiles returns the roots of jobs, in PEM form and as a Java key store.
	getFiles func() ([]registry.File, error)
}

func newTrustStore(settings *registry.Settings, getenv func(string) string) *trustStore {
	store := &trustStore{settings: settings, getenv: getenv}
	usesTLS := func(c credential.Credential) bool { return c.UsesTLS }
	isUserPath := func(path string) bool { return !systemPathPattern.MatchString(path) }
	store.needsAuthority = settings.HasLogins() || slices.ContainsFunc(settings.Credentials, usesTLS)
	store.isCustom = store.needsAuthority || settings.NeedsRootBundle || slices.ContainsFunc(settings.RootPaths, isUserPath) ||
		store.findJavaOption(javaStorePattern) != ""
	store.getAuthority = sync.OnceValues(trust.NewAuthority)
	store.getRoots = sync.OnceValue(func() trust.Roots { return trust.LoadRoots(settings.RootPaths, settings.InlineRoots) })
	store.getPool = sync.OnceValue(func() *x509.CertPool { return store.addJavaRoots(store.getRoots()).NewPool() })
	store.getFiles = sync.OnceValues(store.encodeFiles)
	return store
}

// findJavaOption returns the first group of pattern in the user's JVM options, or "".
func (t *trustStore) findJavaOption(pattern *regexp.Regexp) string {
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS", "JAVA_TOOL_OPTIONS"} {
		groups := pattern.FindStringSubmatch(t.getenv(name))
		if groups != nil {
			return groups[1]
		}
	}
	return ""
}

// addJavaRoots returns roots and those that the user's JVM trusts.
func (t *trustStore) addJavaRoots(roots trust.Roots) trust.Roots {
	path := t.findJavaOption(javaStorePattern)
	if path != "" {
		return roots.WithJavaStore(path, cmp.Or(t.findJavaOption(javaStorePasswordPattern), trust.DefaultStorePassword))
	}
	javaHome := cmp.Or(t.getenv("JAVA_HOME"), registry.FindInstallation("java", t.getenv("PATH")))
	if javaHome == "" {
		return roots
	}
	for _, name := range []string{"lib/security/cacerts", "jre/lib/security/cacerts"} {
		roots = roots.WithJavaStore(filepath.Join(javaHome, name), trust.DefaultStorePassword)
	}
	return roots
}

func (t *trustStore) encodeFiles() ([]registry.File, error) {
	roots := t.getRoots()
	if t.needsAuthority {
		authority, err := t.getAuthority()
		if err != nil {
			return nil, err
		}
		roots = roots.With(authority.Certificate())
	}
	javaStore, err := t.addJavaRoots(roots).EncodeJKS()
	return []registry.File{{Name: bundleName, Content: roots.EncodePEM()}, {Name: javaStoreName, Content: javaStore}}, err
}

func (t *trustStore) issueCertificate(host string) (*tls.Certificate, error) {
	authority, err := t.getAuthority()
	if err != nil {
		return nil, err
	}
	return authority.IssueCertificate(host)
}

// newClientConfig verifies host against the user's roots, unless the user's own settings disable that for host.
func (t *trustStore) newClientConfig(host string) *tls.Config {
	return &tls.Config{RootCAs: t.getPool(), InsecureSkipVerify: slices.Contains(t.settings.UnverifiedHosts, host)}
}
