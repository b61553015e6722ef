package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/network/trust"
)

// These addresses are never dialed: the fixture's dialer maps them to its own servers on loopback.
const (
	publicAddress    = "203.0.113.10"
	privateAddress   = "10.0.0.10"
	linkLocalAddress = "169.254.0.10"
)

// fixture is a user's home directory and environment, with a simulated DNS and network.
type fixture struct {
	t              *testing.T
	home           string
	stateDirectory string
	variables      map[string]string
	limit          []string
	// authority signs the certificates of the simulated servers.
	authority *trust.Authority

	mutex sync.Mutex
	// addresses maps a host name to its addresses.
	addresses map[string][]string
	// servers maps a simulated address and port to a real one on loopback.
	servers  map[string]string
	resolved []string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	authority, err := trust.NewAuthority()
	requireNoError(t, err)
	home := t.TempDir()
	return &fixture{
		t: t, home: home, stateDirectory: t.TempDir(), variables: map[string]string{"HOME": home}, authority: authority,
		addresses: map[string][]string{}, servers: map[string]string{},
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireContains(t *testing.T, text string, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if !strings.Contains(text, part) {
			t.Fatalf("expected %q in:\n%s", part, text)
		}
	}
}

func writeFiles(t *testing.T, directory string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(directory, name)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		requireNoError(t, os.WriteFile(path, []byte(content), 0o700))
	}
}

func toFS(files map[string]string) fstest.MapFS {
	mapFS := fstest.MapFS{}
	for name, content := range files {
		mapFS[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return mapFS
}

// startServer starts a server on loopback, with a certificate for host unless host is empty.
func (f *fixture) startServer(host string, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.t.Cleanup(server.Close)
	f.servers[server.Listener.Addr().String()] = server.Listener.Addr().String()
	if host == "" {
		server.Start()
		return server
	}
	certificate, err := f.authority.IssueCertificate(host)
	requireNoError(f.t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	server.StartTLS()
	return server
}

// addHost makes host resolve to address, where handler serves ports 80 and 443. The user trusts its certificate.
func (f *fixture) addHost(host, address string, handler http.Handler) {
	f.addresses[host] = []string{address}
	f.servers[address+":80"] = f.startServer("", handler).Listener.Addr().String()
	f.servers[address+":443"] = f.startServer(host, handler).Listener.Addr().String()
	writeFiles(f.t, f.home, map[string]string{"company.pem": string(trust.Roots{f.authority.Certificate()}.EncodePEM())})
	f.variables["SSL_CERT_FILE"] = filepath.Join(f.home, "company.pem")
}

func (f *fixture) resolveHost(_ context.Context, _, host string) ([]netip.Addr, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.resolved = append(f.resolved, host)
	var addresses []netip.Addr
	for _, text := range f.addresses[host] {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	if addresses == nil {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addresses, nil
}

func (f *fixture) listResolved() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.resolved)
}

// dialServer connects only to the fixture's own servers.
func (f *fixture) dialServer(ctx context.Context, network, address string) (net.Conn, error) {
	realAddress := f.servers[strings.Replace(address, "localhost", "127.0.0.1", 1)]
	if realAddress == "" {
		return nil, fmt.Errorf("no test server at %s", address)
	}
	return new(net.Dialer).DialContext(ctx, network, realAddress)
}

func (f *fixture) newService() *Service {
	f.t.Helper()
	service, err := NewService(Options{Limit: f.limit, StateDirectory: f.stateDirectory, LookupEnv: func(name string) (string, bool) {
		value, isSet := f.variables[name]
		return value, isSet
	}})
	requireNoError(f.t, err)
	service.resolve = f.resolveHost
	service.dial = f.dialServer
	return service
}

// setListedVariable sets a variable that the service finds by listing the environment.
func (f *fixture) setListedVariable(name, value string) {
	f.t.Setenv(name, value)
	f.variables[name] = value
}

// testJob is a session and a client that uses its environment.
type testJob struct {
	*Session
	t      *testing.T
	config JobConfig
	// listeners maps a port of the job's simulated loopback to the real address.
	listeners map[int]string
}

func (f *fixture) openJob(service *Service, config JobConfig) *testJob {
	f.t.Helper()
	job := &testJob{t: f.t, listeners: map[int]string{}}
	if config.Repo == "" {
		config.Repo = "repo"
	}
	config.HomeDirectory = f.t.TempDir()
	config.VisibleHome = config.HomeDirectory
	config.CargoHome = filepath.Join(config.HomeDirectory, "cargo-home")
	if config.Listen == nil {
		config.Listen = job.listenOnPort
	}
	session, err := service.Open(f.t.Context(), config)
	requireNoError(f.t, err)
	f.t.Cleanup(func() { session.Close() })
	job.Session = session
	job.config = config
	return job
}

func (j *testJob) listenOnPort(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		j.listeners[port] = listener.Addr().String()
	}
	return listener, err
}

func findVariable(environment []string, name string) string {
	for _, entry := range environment {
		value, isMatch := strings.CutPrefix(entry, name+"=")
		if isMatch {
			return value
		}
	}
	return ""
}

// sendRequest returns the status code and the body of the response, or the text of the error.
func (j *testJob) sendRequest(request *http.Request) string {
	j.t.Helper()
	proxyURL, err := url.Parse(findVariable(j.Environment(), "HTTPS_PROXY"))
	requireNoError(j.t, err)
	bundle, _ := os.ReadFile(findVariable(j.Environment(), "SSL_CERT_FILE"))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(bundle)
	transport := &http.Transport{Proxy: http.ProxyURL(proxyURL), TLSClientConfig: &tls.Config{RootCAs: pool}}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	requireNoError(j.t, err)
	return fmt.Sprintf("%d %s%s", response.StatusCode, body, response.Header.Get("Set-Cookie"))
}

func (j *testJob) newRequest(method, rawURL string) *http.Request {
	request, err := http.NewRequestWithContext(j.t.Context(), method, rawURL, nil)
	requireNoError(j.t, err)
	return request
}

func (j *testJob) getURL(rawURL string) string {
	j.t.Helper()
	return j.sendRequest(j.newRequest(http.MethodGet, rawURL))
}

// requireNoSecret fails if secret is in the job's environment or home directory.
func (j *testJob) requireNoSecret(secret string) {
	j.t.Helper()
	if strings.Contains(strings.Join(j.Environment(), "\n"), secret) {
		j.t.Errorf("the job's environment has %q", secret)
	}
	err := filepath.WalkDir(j.config.HomeDirectory, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), secret) {
			j.t.Errorf("%s has %q", path, secret)
		}
		return err
	})
	requireNoError(j.t, err)
}

// echoAuthorization answers with the request's Authorization header.
var echoAuthorization = http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
	fmt.Fprintf(writer, "[%s]", request.Header.Get("Authorization"))
})

func getPort(server *httptest.Server) int { return server.Listener.Addr().(*net.TCPAddr).Port }

func parseAllowlist(t *testing.T, entries ...string) allowlist.List {
	t.Helper()
	list, err := allowlist.Parse(entries)
	requireNoError(t, err)
	return list
}
