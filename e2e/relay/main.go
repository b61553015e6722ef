// Relay is a model server whose replies are written by a person or by another model. It shows what a model sees of
// Muster, and what a real goal costs.
//
// For the nth request it writes n.request.md to a directory, and waits for n.reply.json:
//
//	{"text": "optional", "calls": [{"name": "read_file", "input": {"path": "go.mod"}}]}
//
// A reply that is invalid gets n.error.txt, and can be written again. bill.tsv has the tokens of each call, at one for
// every four bytes, with the providers' prompt caching. The relay prints the variables that point Muster at it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	directory := flag.String("directory", "", "the directory for requests and replies, which must not exist (required)")
	lifetime := flag.Duration("timeout", 2*time.Hour, "the time after which the relay stops")
	flag.Parse()
	if err := serveRelay(*directory, *lifetime); err != nil {
		log.Fatal(err)
	}
}

func serveRelay(directory string, lifetime time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, lifetime)
	defer cancel()
	if err := os.Mkdir(directory, 0o700); err != nil {
		return fmt.Errorf("-directory: %w", err)
	}
	server := newRelayServer(ctx, directory)
	listener := httptest.NewServer(server)
	defer listener.Close()
	server.URL = listener.URL
	for _, variable := range server.Env("anthropic") {
		fmt.Println("export", variable)
	}
	<-ctx.Done()
	return nil
}
