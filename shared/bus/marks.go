package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/retry"
)

// A log that has lost its last records is still a valid log. So after each append, the record's position
// and summary are also written to another stream, as the mission's high-water mark. That write is
// asynchronous: a mark may be behind its log, but is ahead of it only if acknowledged records were lost.
const (
	markStream = "MUSTER_MARKS"
	markPrefix = "muster.mark."
	// unreachablePosition marks a mission that was already truncated when it was backed up.
	unreachablePosition Position = math.MaxInt64
)

// ErrDamaged means that stored data is lost or corrupt, so that retrying cannot help.
var ErrDamaged = errors.New("stored data is damaged")

// Mark is the last record that a mission's log is known to have had.
type Mark struct {
	Mission  string          `json:"mission"`
	Position Position        `json:"position"`
	Summary  json.RawMessage `json:"summary"`
}

func newMarkConfig(isEmbedded bool) jetstream.StreamConfig {
	config := jetstream.StreamConfig{Name: markStream, Subjects: []string{markPrefix + "*"}, Storage: jetstream.FileStorage, MaxMsgsPerSubject: 1}
	if isEmbedded { // replicated streams cannot skip the fsync
		config.PersistMode = jetstream.AsyncPersistMode
	}
	return config
}

func (b *Bus) publishMark(mark Mark) {
	encoded, err := json.Marshal(mark)
	if err == nil {
		_ = b.conn.Publish(markPrefix+mark.Mission, encoded) // the next append replaces a mark that is lost
	}
}

// storeMark is publishMark, but returns once the mark is acknowledged.
func (b *Bus) storeMark(ctx context.Context, mark Mark) error {
	encoded, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.Publish(ctx, markPrefix+mark.Mission, encoded)
		return err
	})
}

// markUnmarkedLogs runs storeMissingMarks if no log has a mark, as when they were all written in format 1 or 2.
func (b *Bus) markUnmarkedLogs(ctx context.Context) error {
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.getLastMessage(ctx, markStream, markPrefix+"*")
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return b.storeMissingMarks(ctx)
	}
	return err
}

// storeMissingMarks gives each log that has no mark one at its last record.
func (b *Bus) storeMissingMarks(ctx context.Context) error {
	ends, err := b.listLogEnds(ctx)
	if err != nil {
		return err
	}
	for subject, end := range ends {
		mission := strings.TrimPrefix(subject, logPrefix)
		mark, err := b.FindMark(ctx, mission)
		if err == nil && mark == nil {
			err = b.storeMark(ctx, Mark{Mission: mission, Position: end.position, Summary: []byte(end.Headers().Get(summaryHeader))})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FindMark returns a mission's high-water mark, or nil if it has none.
func (b *Bus) FindMark(ctx context.Context, mission string) (*Mark, error) {
	var mark Mark
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		msg, err := b.getLastMessage(ctx, markStream, markPrefix+mission)
		if err != nil {
			return err
		}
		return json.Unmarshal(msg.Data, &mark)
	})
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the high-water mark of mission %s: %w", mission, err)
	}
	return &mark, nil
}

// FindTruncation returns a mission's mark if its log ends before the mark, and otherwise nil.
func (b *Bus) FindTruncation(ctx context.Context, mission string) (*Mark, error) {
	mark, err := b.FindMark(ctx, mission) // before the log, which may grow meanwhile
	if mark == nil {
		return nil, err
	}
	reached, err := b.reachesPosition(ctx, mission, mark.Position)
	if reached || err != nil {
		return nil, err
	}
	// gc removes the mark before the log, so a log that it removed meanwhile has no mark now.
	latest, err := b.FindMark(ctx, mission)
	if latest == nil || latest.Position != mark.Position {
		return nil, err
	}
	return mark, nil
}

// staleReadTimeout is how long a cluster's former leader may still return a stale end of the log.
const staleReadTimeout = 2 * time.Second

// reachesPosition reports whether a mission's log has a record at or after position.
func (b *Bus) reachesPosition(ctx context.Context, mission string, position Position) (bool, error) {
	deadline := time.Now().Add(staleReadTimeout)
	for {
		end, _, err := b.GetLogEnd(ctx, mission)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return false, err
		}
		if end >= position || b.getReplicaCount() == 1 || time.Now().After(deadline) {
			return end >= position, nil
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return false, err
		}
	}
}

// CheckTruncation returns ErrDamaged if a mission's log ends before its mark.
func (b *Bus) CheckTruncation(ctx context.Context, mission string) error {
	mark, err := b.FindTruncation(ctx, mission)
	if mark == nil {
		return err
	}
	return fmt.Errorf("%w: the log of mission %s has lost its last records, so the mission is stopped; run muster doctor", ErrDamaged, mission)
}

// ListTruncations is FindTruncation for every mission, including those that have no record left.
func (b *Bus) ListTruncations(ctx context.Context) ([]Mark, error) {
	marks, err := b.listLastMessages(ctx, markStream, jetstream.ConsumerConfig{FilterSubject: markPrefix + "*"})
	if err != nil {
		return nil, err
	}
	ends, err := b.listLogEnds(ctx)
	if err != nil {
		return nil, err
	}
	var truncated []Mark
	for _, subject := range slices.Sorted(maps.Keys(marks)) {
		var mark Mark
		if err := json.Unmarshal(marks[subject].Data(), &mark); err != nil {
			return nil, fmt.Errorf("read the high-water mark %s: %w", subject, err)
		}
		if ends[logPrefix+mark.Mission].position >= mark.Position {
			continue
		}
		confirmed, err := b.FindTruncation(ctx, mark.Mission)
		if err != nil {
			return nil, err
		}
		if confirmed != nil {
			truncated = append(truncated, *confirmed)
		}
	}
	return truncated, nil
}

func (b *Bus) deleteMark(ctx context.Context, mission string) error {
	stream, err := b.js.Stream(ctx, markStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(markPrefix+mission))
}
