package network

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/worker/network/credential"
)

const testToken = "made-up-token-7731"

func TestCredentialIsAddedOnlyToDownloadsFromTheRegistry(t *testing.T) {
	f := newFixture(t)
	f.addHost("registry.example.com", privateAddress, http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/npm/moved" {
			http.Redirect(writer, request, "https://cdn.example.com/npm/a", http.StatusFound)
			return
		}
		if request.Header.Get("Authorization") != "" {
			writer.Header().Set("Set-Cookie", "session=1")
		}
		echoAuthorization(writer, request)
	}))
	f.addHost("cdn.example.com", publicAddress, echoAuthorization)
	f.variables["NPM_TOKEN"] = testToken
	writeFiles(t, f.home, map[string]string{".npmrc": "@house:registry=https://registry.example.com/npm/\n//registry.example.com/:_authToken=${NPM_TOKEN}\n"})
	service := f.newService()
	job := f.openJob(service, JobConfig{Allowed: parseAllowlist(t, "*.example.com", "registry.example.com")})

	for _, path := range []string{"/npm/@house%2futil", "/npm/@house/util/-/util-1.0.0.tgz", "/projects/1/util/-/util-1.0.0.tgz"} {
		response := job.getURL("https://registry.example.com" + path)
		if response != "200 [Bearer "+testToken+"]" {
			t.Errorf("%s: got %q", path, response)
		}
	}
	for _, path := range []string{
		"/npm/-/npm/v1/tokens", "/npm//-/whoami", "/npm/%2d/user/a.tgz", "/api/keys", "/npm-admin", "/npm/../api/keys",
		"/npm/%2e%2e/api/keys", "/npm/..;/api/keys", "/npm/%252e%252e/api/keys", "/npm/a?_method=PUT", "/npm/moved",
	} {
		requireContains(t, path+" "+job.getURL("https://registry.example.com"+path), "200 []")
	}
	requireContains(t, job.getURL("http://registry.example.com/npm/a"), "200 []")
	requireContains(t, job.getURL("http://registry.example.com:443/npm/a"), "400 ")
	requireContains(t, job.sendRequest(job.newRequest(http.MethodPut, "https://registry.example.com/npm/a")), "200 []")

	overridden := job.newRequest(http.MethodGet, "https://registry.example.com/npm/a")
	overridden.Header.Set("X-HTTP-Method-Override", "DELETE")
	requireContains(t, job.sendRequest(overridden), "200 []")
	misdirected := job.newRequest(http.MethodGet, "https://registry.example.com/npm/a")
	misdirected.Host = "cdn.example.com"
	requireContains(t, job.sendRequest(misdirected), "421 ")

	job.requireNoSecret(testToken)
	if !slices.Contains(service.Secrets(), testToken) || !slices.Contains(service.SecretFiles(), filepath.Join(f.home, ".npmrc")) {
		t.Errorf("secrets: %q; secret files: %q", service.Secrets(), service.SecretFiles())
	}
}

func TestCredentialIsNotSentToAnUntrustedServer(t *testing.T) {
	f := newFixture(t)
	f.addHost("registry.example.com", publicAddress, echoAuthorization)
	delete(f.variables, "SSL_CERT_FILE")
	f.variables["PIP_INDEX_URL"] = "https://user:" + testToken + "@registry.example.com/simple"
	requireContains(t, f.openJob(f.newService(), JobConfig{}).getURL("https://registry.example.com/simple/a/"), "502 ", "certificate")

	f.variables["PIP_TRUSTED_HOST"] = "registry.example.com"
	requireContains(t, f.openJob(f.newService(), JobConfig{}).getURL("https://registry.example.com/simple/a/"), "200 [Basic ")
}

func TestLoopbackRegistryGetsAForwarderThatAddsTheCredential(t *testing.T) {
	f := newFixture(t)
	port := getPort(f.startServer("", echoAuthorization))
	writeFiles(t, f.home, map[string]string{".npmrc": fmt.Sprintf("registry=http://127.0.0.1:%[1]d/\n//127.0.0.1:%[1]d/:_authToken=%s\n", port, testToken)})
	job := f.openJob(f.newService(), JobConfig{})
	request := job.newRequest(http.MethodGet, "http://"+job.listeners[port]+"/util")
	request.Host = fmt.Sprintf("127.0.0.1:%d", port)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	requireNoError(t, err)
	defer response.Body.Close()
	var dump strings.Builder
	requireNoError(t, response.Write(&dump))
	requireContains(t, dump.String(), "[Bearer "+testToken+"]")
}

func TestProjectCannotDirectACredentialToAnotherHost(t *testing.T) {
	f := newFixture(t)
	f.addHost("other.example.org", publicAddress, echoAuthorization)
	f.variables["NPM_TOKEN"] = testToken
	f.setListedVariable("UV_INDEX_HOUSE_PASSWORD", testToken)
	writeFiles(t, f.home, map[string]string{
		".npmrc":                  "_authToken=" + testToken,
		".yarnrc.yml":             "npmAuthToken: " + testToken,
		".netrc":                  "default login user password " + testToken,
		".cargo/credentials.toml": "registries.house.token = '" + testToken + "'",
		".m2/settings.xml":        "<settings><servers><server><id>house</id><username>u</username><password>" + testToken + "</password></server></servers></settings>",
	})
	job := f.openJob(f.newService(), JobConfig{BaseFiles: toFS(map[string]string{
		".npmrc":             "registry=https://other.example.org/\n//other.example.org/:_authToken=${NPM_TOKEN}",
		".yarnrc.yml":        "npmRegistryServer: https://other.example.org/yarn",
		".cargo/config.toml": "registries.house.index = 'sparse+https://other.example.org/'",
		"pyproject.toml":     "[[tool.uv.index]]\nname = 'house'\nurl = 'https://other.example.org/simple'",
		"pom.xml":            "<project><repositories><repository><id>house</id><url>https://other.example.org/</url></repository></repositories></project>",
	})})
	for _, path := range []string{"/a", "/yarn/a", "/simple/a/", "/a/download"} {
		requireContains(t, job.getURL("https://other.example.org"+path), "200 []")
	}
	requireContains(t, strings.Join(job.Denials(), "\n"), `did not send your credential for "house" to other.example.org`)
	job.requireNoSecret(testToken)
}

func TestNetrcLoginAppliesToTheProjectsIndexOnItsHost(t *testing.T) {
	f := newFixture(t)
	f.addHost("pypi.example.com", privateAddress, echoAuthorization)
	writeFiles(t, f.home, map[string]string{".netrc": "machine pypi.example.com # company\r\n login user\r\n password \"" + testToken + "\"\r\n"})
	job := f.openJob(f.newService(), JobConfig{BaseFiles: toFS(map[string]string{
		"requirements.txt": "--index-url https://pypi.example.com/team/simple\n--extra-index-url http://pypi.example.com/plain/simple\n",
	})})
	requireContains(t, job.getURL("https://pypi.example.com/team/files/a.whl"), credential.EncodeBasic("user", testToken))
	requireContains(t, job.getURL("https://pypi.example.com/admin"), "200 []")
	requireContains(t, job.getURL("http://pypi.example.com/plain/simple/a/"), "200 []")
}
