package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

// errLogsDeleted ends a scan that waits for records which gc has removed meanwhile.
var errLogsDeleted = errors.New("missions were removed while they were being read: try again")

// ReadLogs passes the current records of missions to visit, each mission's in order. One scan
// serves all of them, since creating a consumer costs more than reading a short log.
func (b *Bus) ReadLogs(ctx context.Context, missions []string, visit func(mission string, position Position, record []byte, err error)) error {
	config := jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: 1}
	for _, id := range missions {
		config.FilterSubjects = append(config.FilterSubjects, logPrefix+id)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(retryTimeout, func() { cancel(errLogsDeleted) })
	defer idleTimer.Stop()
	for {
		err := b.scanLog(ctx, config, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) bool {
			idleTimer.Stop()
			defer idleTimer.Reset(retryTimeout)
			record, err := b.getPayload(ctx, recordsBucket, msg.Headers(), msg.Data())
			visit(strings.TrimPrefix(msg.Subject(), logPrefix), Position(meta.Sequence.Stream), record, err)
			config.OptStartSeq = meta.Sequence.Stream + 1
			return meta.NumPending == 0
		})
		if !errors.Is(err, errScanInterrupted) {
			return err
		}
	}
}

type storedMessage struct {
	jetstream.Msg
	position Position
}

// listLastMessages returns the last message of each subject that config selects. A missing stream has none.
func (b *Bus) listLastMessages(ctx context.Context, stream string, config jetstream.ConsumerConfig) (map[string]storedMessage, error) {
	config.DeliverPolicy = jetstream.DeliverLastPerSubjectPolicy
	for {
		messages := map[string]storedMessage{}
		err := b.scanStream(ctx, stream, config, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) bool {
			messages[msg.Subject()] = storedMessage{msg, Position(meta.Sequence.Stream)}
			return meta.NumPending == 0
		})
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, nil
		}
		if !errors.Is(err, errScanInterrupted) {
			return messages, err
		}
	}
}

var errScanInterrupted = errors.New("the consumer of the event log was interrupted")

// scanLog reads the log in order through a consumer of its own, until visit returns true. A scan for
// the last message of each subject, or for several logs, also ends if there is none. After errScanInterrupted, scan again.
func (b *Bus) scanLog(ctx context.Context, config jetstream.ConsumerConfig, visit func(jetstream.Msg, *jetstream.MsgMetadata) bool) error {
	return b.scanStream(ctx, logStream, config, visit)
}

func (b *Bus) scanStream(ctx context.Context, stream string, config jetstream.ConsumerConfig, visit func(jetstream.Msg, *jetstream.MsgMetadata) bool) error {
	config.AckPolicy = jetstream.AckNonePolicy
	config.MemoryStorage = true
	config.Replicas = 1
	config.InactiveThreshold = time.Minute
	var consumer jetstream.Consumer
	if err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) (err error) {
		config.Name = nuid.Next()
		consumer, err = b.js.CreateConsumer(ctx, stream, config)
		return err
	}); err != nil {
		return fmt.Errorf("read the event log: %w", err)
	}
	// The deletion is asynchronous: if it is lost, the consumer expires after InactiveThreshold.
	defer func() {
		_ = b.conn.PublishRequest("$JS.API.CONSUMER.DELETE."+stream+"."+config.Name, b.conn.NewInbox(), nil)
	}()
	if (config.DeliverPolicy == jetstream.DeliverLastPerSubjectPolicy || config.FilterSubjects != nil) && consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	// With a limit in messages, the library drops some when the reader is slow.
	messages, err := consumer.Messages(jetstream.PullMaxBytes(8<<20), jetstream.PullHeartbeat(time.Second), jetstream.PullExpiry(10*time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	reconnected := b.Reconnected()
	readCtx, cancelRead := context.WithCancel(ctx)
	defer cancelRead()
	go func() {
		select {
		case <-reconnected:
		case <-readCtx.Done():
		}
		messages.Stop()
	}()
	for expected := uint64(1); ; expected++ {
		msg, err := messages.Next()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return errScanInterrupted
		}
		meta, err := msg.Metadata()
		if err != nil || meta.Sequence.Consumer != expected {
			return errScanInterrupted
		}
		if visit(msg, meta) {
			return nil
		}
	}
}
