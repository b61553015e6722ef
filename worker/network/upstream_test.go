package network

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/muster/muster/worker/network/credential"
)

// startUpstreamProxy returns the address of a proxy that needs the password made-up-password. It answers plain requests
// itself, and connects every tunnel to the server at publicAddress.
func (f *fixture) startUpstreamProxy() string {
	return f.startServer("", http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Proxy-Authorization") != "Basic "+credential.EncodeBasic("user", "made-up-password") {
			writer.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if request.Method != http.MethodConnect {
			fmt.Fprint(writer, "upstream ", request.URL)
			return
		}
		server, err := net.Dial("tcp", f.servers[publicAddress+":443"])
		if err != nil {
			writer.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(writer).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(client, server)
			client.Close()
		}()
		_, _ = io.Copy(server, client)
	})).Listener.Addr().String()
}

func TestUpstreamProxyIsUsedWithItsCredentials(t *testing.T) {
	for _, origin := range []string{"variables", "npm", "npm with a token"} {
		t.Run(origin, func(t *testing.T) {
			f := newFixture(t)
			f.addHost("api.example.com", publicAddress, echoAuthorization)
			delete(f.addresses, "api.example.com") // only the upstream proxy can resolve it
			proxyURL := "http://user:made-up-password@" + f.startUpstreamProxy()
			expected := "200 []"
			switch origin {
			case "variables":
				f.variables["HTTP_PROXY"] = proxyURL
				f.variables["https_proxy"] = proxyURL
			case "npm":
				writeFiles(t, f.home, map[string]string{".npmrc": "proxy=" + proxyURL})
			default:
				writeFiles(t, f.home, map[string]string{".npmrc": "proxy=" + proxyURL + "\n//api.example.com/:_authToken=made-up-token"})
				expected = "200 [Bearer made-up-token]"
			}
			job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "api.example.com")})
			requireContains(t, job.getURL("https://api.example.com/"), expected)
			requireContains(t, job.getURL("http://api.example.com/a?b=c;d"), "200 upstream http://api.example.com/a?b=c;d")
			requireContains(t, job.getURL("http://other.example.com/"), "403 ")
			job.requireNoSecret("made-up")
		})
	}
}

func TestLoopbackAndNoProxyHostsBypassTheUpstreamProxy(t *testing.T) {
	f := newFixture(t)
	f.addHost("direct.example.org", privateAddress, echoAuthorization)
	port := getPort(f.startServer("", echoAuthorization))
	f.addresses["alias.example.com"] = []string{"127.0.0.1"}
	f.variables["ALL_PROXY"] = "user:made-up-password@" + f.startUpstreamProxy()
	f.variables["NO_PROXY"] = ".example.org"
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "direct.example.org", "*.example.com", fmt.Sprintf("localhost:%d", port))})
	requireContains(t, job.getURL("http://direct.example.org/"), "200 []")
	requireContains(t, job.getURL(fmt.Sprintf("http://localhost:%d/", port)), "200 []")
	requireContains(t, job.getURL(fmt.Sprintf("http://alias.example.com:%d/", port)), "200 []")
	requireContains(t, job.getURL("http://api.example.com/"), "200 upstream")
	if findVariable(job.Environment(), "NO_PROXY") != "localhost,127.0.0.1,::1,0.0.0.0" {
		t.Errorf("the job's NO_PROXY is %q", findVariable(job.Environment(), "NO_PROXY"))
	}
}

func TestUpstreamRefusalIsReportedWithoutThePassword(t *testing.T) {
	f := newFixture(t)
	address := f.startUpstreamProxy()
	f.variables["HTTPS_PROXY"] = "http://user:wrong-password@" + address
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "api.example.com")})
	requireContains(t, job.getURL("https://api.example.com/"), "upstream proxy "+address+": CONNECT returned 407")
}
