package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/shared/job"
)

// Protocol is the version of the requests. Processes of different versions refuse each other.
const Protocol = 4

const (
	requestTimeout = 3 * time.Second
	// pingTimeout is the lease of an owner or a worker: one that takes longer to reply is considered dead.
	pingTimeout = 4 * time.Second

	// maxAdoptions bounds how often one request finds its mission a new owner, which may release it before the request arrives.
	maxAdoptions = 10

	protocolHeader = "Muster-Protocol"
	errorHeader    = "Muster-Error"
)

// ErrUnavailable means that no reply arrived. A later retry may succeed.
var ErrUnavailable = errors.New("the fleet does not answer")

// ErrNoCoordinator is the ErrUnavailable of a fleet with no coordinator.
var ErrNoCoordinator = fmt.Errorf("%w: no coordinator is running; start one with muster coordinator", ErrUnavailable)

// ErrIncompatible rejects a process with another protocol version. It does not mean that the request is invalid.
var ErrIncompatible = errors.New("every process of a fleet must run a compatible release of Muster")

// ErrNoResponders means that no process subscribes to an address.
var ErrNoResponders = errors.New("no process subscribes to the address")

// ErrSuppressReply makes a handler send no reply, so that another process's reply counts.
var ErrSuppressReply = errors.New("the reply is suppressed")

// OpenMission makes a coordinator adopt a mission that has no owner.
const OpenMission job.Method[string, job.Empty] = "job.open"

const pingMethod job.Method[job.Empty, job.Empty] = "job.ping"

// Call sends one request to an address, and repeats it while there is no reply.
func Call[Q, A any](ctx context.Context, b *Bus, address Address, method job.Method[Q, A], request Q) (response A, err error) {
	msg, err := b.encodeMessage(ctx, string(address)+"."+string(method), request)
	if err != nil {
		return response, err
	}
	var reply *nats.Msg
	if err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) (err error) {
		reply, err = b.conn.RequestMsgWithContext(ctx, msg)
		if errors.Is(err, nats.ErrNoResponders) {
			return ErrNoResponders
		}
		return err
	}); err != nil {
		return response, err
	}
	data, err := b.getPayload(ctx, transitBucket, reply.Header, reply.Data)
	if err != nil {
		return response, err
	}
	if kind := reply.Header.Get(errorHeader); kind != "" {
		return response, decodeError(kind, string(data))
	}
	return response, json.Unmarshal(data, &response)
}

// CallOwner sends a request to a mission's owner. If the mission has none, a coordinator adopts it first.
func CallOwner[Q, A any](ctx context.Context, b *Bus, mission string, method job.Method[Q, A], request Q) (A, error) {
	response, err := Call(ctx, b, OwnerAddress(mission), method, request)
	for adoptionCount := 0; errors.Is(err, ErrNoResponders); adoptionCount++ {
		_, err = Call(ctx, b, b.CoordinatorAddress(), OpenMission, mission)
		if errors.Is(err, ErrNoResponders) || adoptionCount > maxAdoptions {
			return response, ErrNoCoordinator
		}
		if err != nil {
			return response, err
		}
		response, err = Call(ctx, b, OwnerAddress(mission), method, request)
	}
	return response, err
}

// Publish sends a message that needs no reply, and may be lost.
func Publish[Q any](b *Bus, address Address, method job.Method[Q, job.Empty], notification Q) {
	if msg, err := b.encodeMessage(context.Background(), string(address)+"."+string(method), notification); err == nil {
		_ = b.conn.PublishMsg(msg)
	}
}

// Ping reports whether a process is alive at an address.
func (b *Bus) Ping(ctx context.Context, address Address) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := Call(ctx, b, address, pingMethod, job.Empty{})
	return err == nil || errors.Is(err, ErrIncompatible)
}

func (b *Bus) encodeMessage(ctx context.Context, subject string, value any) (*nats.Msg, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	msg := nats.NewMsg(subject)
	msg.Header.Set(protocolHeader, strconv.Itoa(Protocol))
	return msg, b.setPayload(ctx, msg, transitBucket, nuid.Next(), data)
}

func encodeError(err error) string {
	if _, ok := errors.AsType[*job.RefusedError](err); ok || errors.Is(err, ErrDamaged) {
		return "refused"
	}
	if errors.Is(err, ErrIncompatible) {
		return "incompatible"
	}
	if errors.Is(err, job.ErrJobEnded) {
		return "stale"
	}
	if errors.Is(err, ErrNoResponders) {
		return "nobody"
	}
	return "failed"
}

func decodeError(kind, text string) error {
	switch kind {
	case "refused":
		return &job.RefusedError{Reason: text}
	case "incompatible":
		return fmt.Errorf("%w%s", ErrIncompatible, strings.TrimPrefix(text, ErrIncompatible.Error()))
	case "stale":
		return job.ErrJobEnded
	case "nobody":
		return ErrNoResponders
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, text)
}

// CallAll sends a request to every subscriber of address, and returns the replies that arrive within one second.
func CallAll[A any](ctx context.Context, b *Bus, address Address, method job.Method[job.Empty, A]) ([]A, error) {
	msg, err := b.encodeMessage(ctx, string(address)+"."+string(method), job.Empty{})
	if err != nil {
		return nil, err
	}
	msg.Reply = b.conn.NewInbox()
	replies, err := b.conn.SubscribeSync(msg.Reply)
	if err != nil {
		return nil, err
	}
	defer func() { _ = replies.Unsubscribe() }()
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	responses := []A{}
	for err = b.conn.PublishMsg(msg); err == nil; {
		var response A
		msg, err = replies.NextMsgWithContext(ctx)
		if err == nil && json.Unmarshal(msg.Data, &response) == nil {
			responses = append(responses, response)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) {
		err = nil
	}
	return responses, err
}
