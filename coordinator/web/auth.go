package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
)

// FormatURL returns the dashboard's URL. The page key is in the fragment, which a browser does not send to the server.
func FormatURL(token string, address net.Addr) string {
	return "http://" + address.String() + "/#key=" + derivePageKey(token, address)
}

// derivePageKey depends on the address. Otherwise, a program that occupies the default port could relay the page's
// handshake to this server on its fallback port.
func derivePageKey(token string, address net.Addr) string {
	return computeHMAC(token, address.String())
}

func computeHMAC(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// authenticator accepts the API token from scripts, and a session token from the page.
//
// A page can outlive its server, and any program can then listen on the same port. So the page never sends its key.
// In the handshake, the server proves that it has the key. The page then sends a session token, derived from the key
// and the server's nonce, which expires with this process.
type authenticator struct {
	token   string
	pageKey string
	nonce   string
}

func newAuthenticator(token string, address net.Addr) authenticator {
	return authenticator{token, derivePageKey(token, address), rand.Text()}
}

type handshakeResponse struct {
	Nonce string `json:"nonce"`
	Proof string `json:"proof"`
}

func (a authenticator) handleHandshake(r *http.Request) (handshakeResponse, error) {
	return handshakeResponse{a.nonce, computeHMAC(a.pageKey, "proof "+a.nonce+" "+r.URL.Query().Get("challenge"))}, nil
}

// requireAuthorization accepts only the Authorization header. A browser would also send a cookie to every other port
// of this machine, where agents run their own servers.
func (a authenticator) requireAuthorization(next http.Handler) http.Handler {
	token := []byte("Bearer " + a.token)
	sessionToken := []byte("Bearer " + computeHMAC(a.pageKey, "pass "+a.nonce))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if authorization := []byte(r.Header.Get("Authorization")); !hmac.Equal(authorization, token) && !hmac.Equal(authorization, sessionToken) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, newStatusErrorf(http.StatusUnauthorized, "send the token in the state directory's dashboard.token, as Authorization: Bearer TOKEN"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
