//go:build browser

package e2e

import (
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

func TestBrowserSendsNoCredentialsToAnotherServerOnItsPort(t *testing.T) {
	h := newHarness(t)
	first := h.startDashboard()
	b := openBrowser(t, first.URL)
	b.waitForText("#connection", "Live")
	authorization := "Bearer " + evaluateScript[string](b, `import('/js/auth.js').then(auth => auth.getSessionToken())`)
	first.expectResponse(200, "GET /missions", "", "Authorization", authorization)
	first.process.kill()

	// The strongest attack available to the other program is to proxy every request to a real dashboard at another address.
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: h.startDashboard().getAddress()})
	var requestCount atomic.Int32
	other := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/greeting" || r.Header.Get("Authorization") != "" {
			t.Errorf("the page sent %s %v", r.URL, r.Header)
		}
		if requestCount.Add(1) == 1 {
			http.Error(w, `{"error": "no such page"}`, http.StatusNotFound)
		} else {
			relay.ServeHTTP(w, r)
		}
	})}
	listener, err := net.Listen("tcp", first.getAddress())
	requireNoError(t, err)
	defer other.Close()
	go func() {
		if err := other.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			t.Error(err)
		}
	}()
	b.waitForText("#connection", "Locked")
	requireNoError(t, other.Close())

	restarted := h.startHubWithDashboard(first.getAddress())
	b.waitForText("#connection", "Live")
	restarted.expectResponse(401, "GET /missions", "", "Authorization", authorization)
	requireNoError(t, checkContains(evaluateScript[string](b, `new Promise(done => indexedDB.open('muster').onsuccess = opened =>
		opened.target.result.transaction('keys').objectStore('keys').get('page').onsuccess = got =>
			crypto.subtle.exportKey('raw', got.target.result).then(() => done('read'), error => done(error.message)))`), "not extractable"))
}
