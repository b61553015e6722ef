package web

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/muster/muster/shared/job"
)

// contentSecurityPolicy restricts the page to its own files and origin, and forbids parsing strings as HTML.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// IsLoopback reports whether host is localhost or a loopback address.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Listen listens on a loopback address, and refuses any other.
func Listen(address string) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, job.Refusef("write the dashboard's address as HOST:PORT, such as 127.0.0.1:8080, not as %q", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	if !IsLoopback(host) {
		return nil, job.Refusef("the dashboard listens only on loopback, not on %s: from another machine, forward its port with ssh -L", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// requireLocalOrigin sets the security headers, and rejects cross-origin and DNS rebinding requests. It accepts any
// port in the Host header, so that SSH tunnels work.
func requireLocalOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			writeError(w, newStatusErrorf(http.StatusForbidden, "the Host must be localhost or a loopback address"))
		case origin != "" && origin != "http://"+r.Host:
			writeError(w, newStatusErrorf(http.StatusForbidden, "requests from other origins are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
