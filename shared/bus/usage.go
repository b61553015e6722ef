package bus

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
)

// Usage describes Muster's streams in JetStream.
type Usage struct {
	// Queued counts the offers on the work queues, by worker class.
	Queued map[job.WorkerClass]uint64 `json:"queued"`
	// Redelivered counts the offers that were delivered more than once, and are still not claimed.
	Redelivered int           `json:"redelivered"`
	Streams     []StreamUsage `json:"streams"`
}

// StreamUsage is the log, a work queue or an object store.
type StreamUsage struct {
	Name     string `json:"name"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	Replicas int    `json:"replicas"`
	// Behind names the servers whose replica is not up to date.
	Behind    []string        `json:"behind,omitempty"`
	Consumers []ConsumerUsage `json:"consumers,omitempty"`
}

// ConsumerUsage is a reader of a stream.
type ConsumerUsage struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	// Pending counts the undelivered messages, and Unacked the delivered ones without an acknowledgement.
	Pending     uint64 `json:"pending"`
	Unacked     int    `json:"unacked"`
	Redelivered int    `json:"redelivered"`
}

// GetUsage reads the state of each of Muster's streams.
func (b *Bus) GetUsage(ctx context.Context) (u Usage, err error) {
	err = b.retryTransient(ctx, 3*requestTimeout, func(ctx context.Context) error {
		u = Usage{Queued: map[job.WorkerClass]uint64{}, Streams: []StreamUsage{}}
		var err error
		streams := b.js.ListStreams(ctx)
		for info := range streams.Info() {
			if strings.HasPrefix(strings.TrimPrefix(info.Config.Name, "OBJ_"), "MUSTER_") {
				err = errors.Join(err, b.addStreamUsage(ctx, info, &u))
			}
		}
		return errors.Join(err, streams.Err())
	})
	return u, err
}

func describeStream(info *jetstream.StreamInfo) StreamUsage {
	s := StreamUsage{Name: info.Config.Name, Messages: info.State.Msgs, Bytes: info.State.Bytes, Replicas: info.Config.Replicas}
	if info.Cluster != nil {
		for _, peer := range info.Cluster.Replicas {
			if peer.Offline || !peer.Current {
				s.Behind = append(s.Behind, peer.Name)
			}
		}
	}
	return s
}

func (b *Bus) addStreamUsage(ctx context.Context, info *jetstream.StreamInfo, u *Usage) error {
	stream, err := b.js.Stream(ctx, info.Config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) { // it was deleted after it was listed
		return nil
	} else if err != nil {
		return err
	}
	s := describeStream(info)
	consumers := stream.ListConsumers(ctx)
	for c := range consumers.Info() {
		s.Consumers = append(s.Consumers, ConsumerUsage{c.Name, c.Config.FilterSubject, c.NumPending, c.NumAckPending, c.NumRedelivered})
		u.Redelivered += c.NumRedelivered
	}
	u.Streams = append(u.Streams, s)
	if err := consumers.Err(); err != nil || info.Config.Retention != jetstream.WorkQueuePolicy {
		return err
	}
	return countOffers(ctx, stream, u)
}

func countOffers(ctx context.Context, queue jetstream.Stream, u *Usage) error {
	info, err := queue.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return err
	}
	for subject, n := range info.State.Subjects {
		if parts := strings.Split(subject, "."); len(parts) > 3 {
			u.Queued[job.WorkerClass(parts[3])] += n
		}
	}
	return nil
}
