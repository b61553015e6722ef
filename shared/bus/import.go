package bus

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

// restoreMarkerStream exists from BeginImport until FinishImport.
const restoreMarkerStream = "MUSTER_RESTORING"

// ErrRestoreIncomplete means that the stored data must not be used.
var ErrRestoreIncomplete = errors.New("a restore is in progress here, or was interrupted: wait for it, or run muster restore again")

// CheckRestoreComplete returns ErrRestoreIncomplete between BeginImport and FinishImport, in every process.
func (b *Bus) CheckRestoreComplete(ctx context.Context) error {
	return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.Stream(ctx, restoreMarkerStream)
		if err == nil {
			return ErrRestoreIncomplete
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		return err
	})
}

// BeginImport deletes the event log and its marks, and marks the stored data as incomplete.
func (b *Bus) BeginImport(ctx context.Context) error {
	if err := b.ensureStream(ctx, jetstream.StreamConfig{Name: restoreMarkerStream}); err != nil {
		return err
	}
	for _, stream := range []string{markStream, logStream} {
		if err := b.js.DeleteStream(ctx, stream); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return b.CreateStreams(ctx)
}

// FinishImport gives the imported logs their high-water marks, and marks the stored data as complete.
func (b *Bus) FinishImport(ctx context.Context) error {
	if err := b.storeMissingMarks(ctx); err != nil {
		return err
	}
	return b.js.DeleteStream(ctx, restoreMarkerStream)
}

// Import stores an entry that Export yielded. Records must arrive in their original order.
func (b *Bus) Import(ctx context.Context, entry Entry) error {
	if entry.Kind() == EntryObject {
		return b.importObject(ctx, entry)
	}
	data, err := io.ReadAll(entry.Content)
	if err != nil {
		return err
	}
	switch entry.Kind() {
	case EntryRecord:
		return b.importRecord(ctx, entry, data)
	case EntryMark:
		return b.InvalidateLog(ctx, entry.Name, data)
	case EntryDocument:
		return b.UpdateDocument(ctx, entry.Name, func([]byte) ([]byte, error) { return data, nil })
	}
	return fmt.Errorf("the entry %s/%s has no known kind", entry.Store, entry.Name)
}

func (b *Bus) importRecord(ctx context.Context, entry Entry, data []byte) error {
	msg := nats.NewMsg(entry.Name)
	msg.Data = data
	for name, value := range entry.Attributes {
		msg.Header.Set(name, value)
	}
	deduplicate := jetstream.WithMsgID(nuid.Next())
	return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.PublishMsg(ctx, msg, deduplicate)
		return err
	})
}

func (b *Bus) importObject(ctx context.Context, entry Entry) error {
	ctx, cancel := context.WithTimeout(ctx, packTimeout)
	defer cancel()
	store, err := b.openBucket(ctx, bucket(entry.Store))
	if err != nil {
		return err
	}
	meta := jetstream.ObjectMeta{Name: entry.Name, Metadata: entry.Attributes, Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkSize}}
	_, err = store.Put(ctx, meta, fullReader{entry.Content})
	return err
}

// fullReader fills each buffer, since each read becomes a chunk, and each chunk costs an fsync.
type fullReader struct{ io.Reader }

func (r fullReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var count int
		count, err = r.Reader.Read(p[n:])
		n += count
	}
	return n, err
}
