package network

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestAllowedHostIsReachedWithAndWithoutTLS(t *testing.T) {
	f := newFixture(t)
	f.addHost("api.example.com", publicAddress, echoAuthorization)
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "api.example.com")})
	requireContains(t, job.getURL("http://api.example.com/"), "200 []")
	requireContains(t, job.getURL("https://API.example.com/"), "200 []")
	if len(job.Denials()) != 0 {
		t.Errorf("unexpected denials: %q", job.Denials())
	}
}

func TestDenialNamesTheHostAndTheKeyAndResolvesNothing(t *testing.T) {
	f := newFixture(t)
	f.limit = []string{"api.example.com"}
	f.addHost("other.example.com", publicAddress, echoAuthorization)
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "api.example.com:443")})
	const advice = `add "other.example.com" to the mission's network key and to the worker's --allow-network`
	requireContains(t, job.getURL("http://other.example.com/"), "403 ", advice)
	requireContains(t, job.getURL("https://other.example.com/"), advice)
	requireContains(t, job.getURL("http://api.example.com:8080/"), "403 ", `add "api.example.com:8080" to the mission's network key.`)
	if len(job.Denials()) != 2 || len(f.listResolved()) != 0 {
		t.Errorf("denials: %q; resolved names: %q", job.Denials(), f.listResolved())
	}
}

func TestAddressScopeDependsOnTheSource(t *testing.T) {
	const host = "files.example.com"
	lockFile := toFS(map[string]string{"yarn.lock": "a@1:\n  resolved \"http://" + host + "/a.tgz\"\n"})
	addresses := []string{publicAddress, privateAddress, linkLocalAddress, "127.0.0.1"}
	for name, testCase := range map[string]struct {
		config       JobConfig
		pipIndex     string
		allowedCount int // of addresses
	}{
		"wildcard":      {config: JobConfig{Allowed: parseAllowlist(t, "*.example.com")}, allowedCount: 1},
		"discovery":     {config: JobConfig{Discover: true}, allowedCount: 1},
		"exact name":    {config: JobConfig{Allowed: parseAllowlist(t, host)}, allowedCount: 2},
		"lock file":     {config: JobConfig{BaseFiles: lockFile}, allowedCount: 2},
		"user settings": {pipIndex: "http://" + host + "/simple", allowedCount: 4},
		"open":          {config: JobConfig{Allowed: parseAllowlist(t, "open")}, allowedCount: 4},
		"unrestricted":  {config: JobConfig{Unrestricted: true}, allowedCount: 4},
	} {
		for i, address := range addresses {
			t.Run(name+"/"+address, func(t *testing.T) {
				f := newFixture(t)
				f.addresses[host] = []string{address}
				f.servers[address+":80"] = f.startServer("", echoAuthorization).Listener.Addr().String()
				f.variables["PIP_INDEX_URL"] = testCase.pipIndex
				expected := "403 Muster's sandbox refused a connection to " + host + ", which resolves to"
				if i < testCase.allowedCount {
					expected = "200 "
				}
				requireContains(t, f.openJob(f.newService(), testCase.config).getURL("http://"+host+"/"), expected)
			})
		}
	}
}

func TestOnePrivateAddressRefusesAWildcardName(t *testing.T) {
	f := newFixture(t)
	f.addHost("a.example.com", publicAddress, echoAuthorization)
	f.addresses["a.example.com"] = []string{publicAddress, "::ffff:" + privateAddress}
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "*.example.com")})
	requireContains(t, job.getURL("http://a.example.com/"), "403 ", "private address", `add "a.example.com"`)
}

func TestUnreachableHostIsABadGatewayAndNoDenial(t *testing.T) {
	f := newFixture(t)
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "missing.example.com")})
	requireContains(t, job.getURL("http://missing.example.com/"), "502 ", "no such host")
	if len(job.Denials()) != 0 {
		t.Errorf("unexpected denials: %q", job.Denials())
	}
}

func TestDiscoveredHostIsRecordedForItsRepositoryOnly(t *testing.T) {
	f := newFixture(t)
	f.addHost("cdn.example.com", publicAddress, echoAuthorization)
	f.addHost("intranet.example.com", privateAddress, echoAuthorization)
	setup := f.openJob(f.newService(), JobConfig{Discover: true})
	requireContains(t, setup.getURL("https://cdn.example.com/"), "200 ")
	requireContains(t, setup.getURL("http://intranet.example.com/"), "403 ")

	restarted := f.newService()
	requireContains(t, f.openJob(restarted, JobConfig{}).getURL("https://cdn.example.com/"), "200 ")
	requireContains(t, f.openJob(restarted, JobConfig{Repo: "other"}).getURL("https://cdn.example.com/"), "refused")
	hosts, err := ReadRecordedHosts(f.stateDirectory, "repo")
	requireNoError(t, err)
	if !slices.Equal(hosts, []Host{{Name: "cdn.example.com", Source: "setup"}}) {
		t.Errorf("recorded hosts: %v", hosts)
	}
}

func TestLockFileHostIsAllowedOnlyWhileTheBaseNamesIt(t *testing.T) {
	f := newFixture(t)
	f.addHost("files.example.com", publicAddress, echoAuthorization)
	service := f.newService()
	base := toFS(map[string]string{"package-lock.json": `{"packages": {"a": {"resolved": "https://files.example.com/a.tgz"}}}`})
	requireContains(t, f.openJob(service, JobConfig{Base: "1", BaseFiles: base}).getURL("https://files.example.com/"), "200 ")
	requireContains(t, f.openJob(service, JobConfig{Base: "2", BaseFiles: toFS(nil)}).getURL("https://files.example.com/"), "refused")
}

func TestMalformedRequestsAreRejected(t *testing.T) {
	f := newFixture(t)
	job := f.openJob(f.newService(), JobConfig{Unrestricted: true})
	requireContains(t, job.getURL("http://127.1/"), "400 ", "not a host name")
	response, err := http.Get("http://" + job.listeners[0] + "/relative")
	requireNoError(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusBadRequest || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("got %s", response.Status)
	}
}
