package bus

import (
	"context"
	"errors"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"
)

// snapshotsBucket is a cache of what the log implies. It is not backed up, its loss is not damage, and workers
// cannot access it. It is created by the first PutSnapshot.
const snapshotsBucket bucket = "MUSTER_SNAPSHOTS"

// PutSnapshot replaces one section of a mission's snapshot.
func (b *Bus) PutSnapshot(ctx context.Context, missionID, section string, data []byte) error {
	return b.putCompressed(ctx, snapshotsBucket, missionID+"/"+section, s2.Encode(nil, data))
}

// GetSnapshot returns what PutSnapshot stored, or ErrNotFound.
func (b *Bus) GetSnapshot(ctx context.Context, missionID, section string) ([]byte, error) {
	if err := b.checkBucketExists(ctx, snapshotsBucket); err != nil {
		return nil, err
	}
	return b.getDecompressed(ctx, snapshotsBucket, missionID+"/"+section)
}

// ListSnapshots lists the sections of all snapshots.
func (b *Bus) ListSnapshots(ctx context.Context) ([]Object, error) {
	err := b.checkBucketExists(ctx, snapshotsBucket)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return b.listBucket(ctx, snapshotsBucket)
}

// checkBucketExists returns ErrNotFound where openBucket would create the bucket.
func (b *Bus) checkBucketExists(ctx context.Context, name bucket) error {
	b.mu.Lock()
	isOpen := b.buckets[name] != nil
	b.mu.Unlock()
	if isOpen {
		return nil
	}
	return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.Stream(ctx, name.getStreamName())
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return ErrNotFound
		}
		return err
	})
}

// CountRecords returns the number of a mission's records whose position is at most upTo, which is the end of
// the stream that holds all logs. An append that runs concurrently can make count too high.
func (b *Bus) CountRecords(ctx context.Context, missionID string) (count int, upTo Position, err error) {
	subject := logPrefix + missionID
	err = b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, logStream)
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
		if err != nil {
			return err
		}
		count = int(info.State.Subjects[subject])
		upTo = Position(info.State.LastSeq)
		return nil
	})
	return count, upTo, err
}

// IsStoredAsObject reports whether Append puts record in the object store, because it does not fit a message.
func IsStoredAsObject(record []byte) bool { return len(record) > maxMessageBytes }

// GetRecordObjectName returns the name of the object that holds the record at position, or "" if the message holds it.
func (b *Bus) GetRecordObjectName(ctx context.Context, position Position) (string, error) {
	msg, err := b.getLogMessage(ctx, position)
	if err != nil {
		return "", err
	}
	return msg.Header.Get(objectHeader), nil
}

// CheckRecordObject returns an error unless the object of a record is complete, without reading its content.
func (b *Bus) CheckRecordObject(ctx context.Context, name string) error {
	_, err := b.getObjectInfo(ctx, recordsBucket, name)
	return err
}

// GetRecord returns the record at position, which may belong to any mission.
func (b *Bus) GetRecord(ctx context.Context, position Position) ([]byte, error) {
	msg, err := b.getLogMessage(ctx, position)
	if err != nil {
		return nil, err
	}
	return b.getPayload(ctx, recordsBucket, msg.Header, msg.Data)
}

func (b *Bus) getLogMessage(ctx context.Context, position Position) (msg *jetstream.RawStreamMsg, err error) {
	err = b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, logStream)
		if err != nil {
			return err
		}
		msg, err = stream.GetMsg(ctx, uint64(position))
		return err
	})
	return msg, err
}
