package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/shared/job"
)

// Routes maps methods to their handlers.
type Routes map[string]func(context.Context, []byte) (any, error)

// AddRoute adds a handler. Handlers run concurrently.
func AddRoute[Q, A any](routes Routes, method job.Method[Q, A], handle func(context.Context, Q) (A, error)) {
	routes[string(method)] = func(ctx context.Context, data []byte) (any, error) {
		var request Q
		if err := json.Unmarshal(data, &request); err != nil {
			return nil, job.Refusef("the request %s cannot be read: %v", method, err)
		}
		return handle(ctx, request)
	}
}

// Serve answers requests at an address until stop is called.
func (b *Bus) Serve(ctx context.Context, address Address, routes Routes) (stop func(), err error) {
	return b.subscribeRoutes(ctx, address, "", routes)
}

// ServeQueueGroup is Serve for an address at which each request is sent to one of several processes.
func (b *Bus) ServeQueueGroup(ctx context.Context, address Address, routes Routes) (stop func(), err error) {
	return b.subscribeRoutes(ctx, address, "muster", routes)
}

func (b *Bus) subscribeRoutes(ctx context.Context, address Address, group string, routes Routes) (func(), error) {
	AddRoute(routes, pingMethod, func(context.Context, job.Empty) (job.Empty, error) { return job.Empty{}, nil })
	sub, err := b.conn.QueueSubscribe(string(address)+".>", group, func(msg *nats.Msg) {
		go b.handleRequest(ctx, msg, routes[strings.TrimPrefix(msg.Subject, string(address)+".")])
	})
	if err != nil {
		return nil, err
	}
	return func() { _ = sub.Unsubscribe() }, nil
}

func (b *Bus) handleRequest(ctx context.Context, msg *nats.Msg, handle func(context.Context, []byte) (any, error)) {
	var response any
	data, err := b.getPayload(ctx, transitBucket, msg.Header, msg.Data)
	switch version := msg.Header.Get(protocolHeader); {
	case version != strconv.Itoa(Protocol):
		err = fmt.Errorf("%w: this one speaks version %q of the protocol, and its peer version %d", ErrIncompatible, version, Protocol)
	case handle == nil:
		err = fmt.Errorf("%w: the request %s is unknown", ErrIncompatible, msg.Subject)
	case err == nil:
		response, err = handle(ctx, data)
	}
	// The sender chooses the reply subject, and must not be able to write to the log through it. _R_ is another account's inbox.
	if !strings.HasPrefix(msg.Reply, "_INBOX") && !strings.HasPrefix(msg.Reply, "_R_.") || errors.Is(err, ErrSuppressReply) {
		return
	}
	var reply *nats.Msg
	if err == nil {
		reply, err = b.encodeMessage(ctx, msg.Reply, response)
	}
	if err != nil {
		reply = &nats.Msg{Subject: msg.Reply, Header: nats.Header{errorHeader: {encodeError(err)}}, Data: []byte(err.Error())}
		reply.Data = reply.Data[:min(len(reply.Data), maxMessageBytes)]
	}
	if err := b.conn.PublishMsg(reply); err != nil {
		slog.Debug("a reply was not sent", "subject", msg.Subject, "error", err)
	}
}
