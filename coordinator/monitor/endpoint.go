package monitor

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/muster/muster/shared/job"
)

// Endpoint is an HTTP handler for monitoring systems. /healthz and /readyz are public; all other paths require a bearer token.
type Endpoint struct {
	// TokenVariable is the environment variable that holds the token. If it is empty or unset, Data is never served.
	TokenVariable string
	Data          http.Handler
	IsReady       func() bool
}

func (e Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := os.Getenv(e.TokenVariable)
	switch {
	case r.URL.Path == "/healthz", r.URL.Path == "/readyz" && e.IsReady():
		fmt.Fprintln(w, "ok")
	case r.URL.Path == "/readyz":
		http.Error(w, "not ready", http.StatusServiceUnavailable)
	case token == "":
		http.Error(w, "start this process with "+e.TokenVariable+", and send that as the bearer token", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the bearer token", http.StatusUnauthorized)
	default:
		e.Data.ServeHTTP(w, r)
	}
}

// ServeWhile listens on address, logs startMessage with the bound address, and serves requests until run returns.
func (e Endpoint) ServeWhile(address, startMessage string, run func() error) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return job.Refusef("%v: give a HOST:PORT of this machine that is free", err)
	}
	server := &http.Server{Handler: e, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer server.Close()
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the HTTP server has stopped", "address", listener.Addr().String(), "error", err)
		}
	}()
	slog.Info(startMessage, "address", listener.Addr().String())
	return run()
}
