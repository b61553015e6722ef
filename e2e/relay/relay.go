package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/shared/retry"
)

const (
	pollInterval = 50 * time.Millisecond
	// responseStartDelay is how long a provider is assumed to take to begin a response.
	responseStartDelay = 2 * time.Second
)

// writtenReply is the content of a reply file.
type writtenReply struct {
	Text  string `json:"text"`
	Calls []struct {
		Name  string          `json:"name"`
		Input json.RawMessage `json:"input"`
	} `json:"calls"`
}

type relay struct {
	directory string

	mu       sync.Mutex
	requests []modelserver.Request
	bill     bytes.Buffer
}

// newRelayServer returns a server that waits for replies in directory until ctx ends.
func newRelayServer(ctx context.Context, directory string) *modelserver.Server {
	r := &relay{directory: directory}
	r.bill.WriteString("request\trole\tmodel\tinput\tcache_read\tcache_write\toutput\n")
	script := func(request modelserver.Request) modelserver.Reply {
		reply, err := r.relayRequest(ctx, request)
		if err != nil {
			return modelserver.Reply{Status: http.StatusServiceUnavailable, Message: err.Error()}
		}
		return reply
	}
	server := modelserver.New(logReporter{}, script)
	server.SetReviewer(script)
	server.CacheWriteDelay = responseStartDelay
	server.OnBill = r.recordBill
	return server
}

func (r *relay) relayRequest(ctx context.Context, request modelserver.Request) (modelserver.Reply, error) {
	r.mu.Lock()
	text := formatRequest(request, r.requests)
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	if err := r.writeFile(fmt.Sprintf("%d.request.md", request.Number), text); err != nil {
		return modelserver.Reply{}, err
	}
	for {
		reply, err := readReply(filepath.Join(r.directory, fmt.Sprintf("%d.reply.json", request.Number)))
		errorName := fmt.Sprintf("%d.error.txt", request.Number)
		if err == nil {
			return reply, os.RemoveAll(filepath.Join(r.directory, errorName))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			if err := r.writeFile(errorName, err.Error()+"\n"); err != nil {
				return reply, err
			}
		}
		if err := retry.Sleep(ctx, pollInterval); err != nil {
			return reply, err
		}
	}
}

func readReply(path string) (modelserver.Reply, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return modelserver.Reply{}, err
	}
	var written writtenReply
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&written); err != nil {
		return modelserver.Reply{}, err
	}
	reply := modelserver.Reply{Text: written.Text}
	for _, call := range written.Calls {
		if !bytes.HasPrefix(call.Input, []byte("{")) {
			return reply, fmt.Errorf("the input of the call %q must be an object", call.Name)
		}
		reply.Calls = append(reply.Calls, modelserver.NewCall(call.Name, call.Input))
	}
	if reply.Text == "" && reply.Calls == nil {
		return reply, errors.New("a reply needs text or calls")
	}
	return reply, nil
}

func (r *relay) recordBill(request modelserver.Request, usage modelserver.Bill) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(&r.bill, "%d\t%s\t%s\t%d\t%d\t%d\t%d\n", request.Number, getRole(request), request.Model, usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output)
	if err := r.writeFile("bill.tsv", r.bill.String()); err != nil {
		log.Print(err)
	}
}

func (r *relay) writeFile(name, content string) error {
	return atomicfile.WriteWithoutSync(filepath.Join(r.directory, name), func(file *os.File) error {
		_, err := file.WriteString(content)
		return err
	})
}

// logReporter is a modelserver.Reporter that writes to standard error.
type logReporter struct{}

func (logReporter) Errorf(format string, args ...any) { log.Printf(format, args...) }

func (logReporter) Fatal(args ...any) { log.Fatal(args...) }
