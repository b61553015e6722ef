package bus

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

// Each mission's log is one subject of this stream. A message is a record: the events of one or more steps.
const (
	logStream = "MUSTER_LOG"
	logPrefix = "muster.log."

	recordHeader  = "Muster-Record"
	summaryHeader = "Muster-Summary"
)

func newLogConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: logStream, Subjects: []string{logPrefix + ">"}, Storage: jetstream.FileStorage}
}

// ErrConflict means that the log has a record that the writer has not seen.
var ErrConflict = errors.New("another coordinator has written to the mission's log")

// ErrNotFound means that the bus holds no such mission or object.
var ErrNotFound = errors.New("not found")

// Position is the stream sequence number of a record. Zero precedes the first record.
type Position uint64

// Append stores record if after is still the position of the log's last record, and returns once it is on disk.
// summary is the line of JSON that ListSummaries returns for the mission.
func (b *Bus) Append(ctx context.Context, mission string, after Position, record, summary []byte) (Position, error) {
	if after == 0 { // a mission with a key has the same id each time, and must not restart after losing its log
		if err := b.CheckTruncation(ctx, mission); err != nil {
			return 0, err
		}
	}
	msg := nats.NewMsg(logPrefix + mission)
	id := nuid.Next()
	msg.Header.Set(recordHeader, id)
	msg.Header.Set(summaryHeader, string(summary))
	if err := b.setPayload(ctx, msg, recordsBucket, mission+"/"+id, record); err != nil {
		return 0, err
	}
	var sequence uint64
	attemptCount := 0
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		attemptCount++
		if attemptCount > 1 {
			b.stalledAppends.Add(1)
			defer b.stalledAppends.Add(-1)
		}
		ack, err := b.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(uint64(after)))
		if err == nil {
			sequence = ack.Sequence
		}
		if !isConflict(err) {
			return err
		}
		// An earlier attempt may have been stored although its acknowledgement was lost.
		last, err := b.getLastLogMessage(ctx, msg.Subject)
		switch {
		case errors.Is(err, ErrNotFound), err == nil && last.Sequence == uint64(after):
			return nats.ErrTimeout // a cluster is still storing that attempt
		case err != nil:
			return err
		case last.Header.Get(recordHeader) != id:
			return ErrConflict
		}
		sequence = last.Sequence
		return nil
	})
	if err == nil {
		b.publishMark(Mark{Mission: mission, Position: Position(sequence), Summary: summary})
	}
	return Position(sequence), err
}

func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

func (b *Bus) getLastLogMessage(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	return b.getLastMessage(ctx, logStream, subject)
}

func (b *Bus) getLastMessage(ctx context.Context, streamName, subject string) (*jetstream.RawStreamMsg, error) {
	stream, err := b.js.Stream(ctx, streamName)
	var msg *jetstream.RawStreamMsg
	if err == nil {
		msg, err = stream.GetLastMsgForSubject(ctx, subject)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, ErrNotFound
	}
	return msg, err
}

// GetLogEnd returns the position and summary of a mission's last record.
func (b *Bus) GetLogEnd(ctx context.Context, mission string) (end Position, summary []byte, err error) {
	err = b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		last, err := b.getLastLogMessage(ctx, logPrefix+mission)
		if err == nil {
			end = Position(last.Sequence)
			summary = []byte(last.Header.Get(summaryHeader))
		}
		return err
	})
	return end, summary, err
}

// ReadLog passes a mission's records after the given position to visit, and waits for new ones, until visit returns true.
// The error is ErrDamaged if the log has lost its last records.
func (b *Bus) ReadLog(ctx context.Context, mission string, after Position, visit func(Position, []byte) (stop bool, err error)) error {
	if err := b.CheckTruncation(ctx, mission); err != nil {
		return err
	}
	for {
		config := jetstream.ConsumerConfig{
			FilterSubject: logPrefix + mission, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(after) + 1,
		}
		var visitErr error
		err := b.scanLog(ctx, config, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) bool {
			var record []byte
			stop := true
			record, visitErr = b.getPayload(ctx, recordsBucket, msg.Headers(), msg.Data())
			if visitErr == nil {
				after = Position(meta.Sequence.Stream)
				stop, visitErr = visit(after, record)
			}
			return stop || visitErr != nil
		})
		// An embedded server recovers when its process continues or exits, so its readers retry without a timeout.
		embeddedOutage := b.embedded != nil && ctx.Err() == nil && errors.Is(errors.Join(err, visitErr), ErrUnavailable)
		if embeddedOutage {
			slog.Warn("the event log cannot be read, and is retried", "error", errors.Join(err, visitErr))
		} else if !errors.Is(err, errScanInterrupted) {
			return errors.Join(err, visitErr)
		}
	}
}

// ListSummaries returns the latest summary of every mission, in the order of their last records.
func (b *Bus) ListSummaries(ctx context.Context) ([][]byte, error) {
	ends, err := b.listLogEnds(ctx)
	var summaries [][]byte
	for _, end := range slices.SortedFunc(maps.Values(ends), func(a, b storedMessage) int { return cmp.Compare(a.position, b.position) }) {
		summaries = append(summaries, []byte(end.Headers().Get(summaryHeader)))
	}
	return summaries, err
}

// listLogEnds returns the headers of every mission's last record, by subject.
func (b *Bus) listLogEnds(ctx context.Context) (map[string]storedMessage, error) {
	return b.listLastMessages(ctx, logStream, jetstream.ConsumerConfig{FilterSubject: logPrefix + "*", HeadersOnly: true})
}
