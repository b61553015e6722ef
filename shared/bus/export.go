package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
)

// Entry is one item of stored data, as Export yields it and Import takes it.
type Entry struct {
	// Store is the stream or bucket, and Name the subject or name in it.
	Store string
	Name  string
	// Attributes are a record's headers or an object's metadata.
	Attributes map[string]string
	Size       int64
	Content    io.Reader
}

// EntryKind classifies an Entry.
type EntryKind int

// The kinds of entry. EntryMark is the high-water mark of a truncated log.
const (
	EntryInvalid EntryKind = iota
	EntryRecord
	EntryMark
	EntryObject
	EntryDocument
)

// Kind returns EntryInvalid for an entry that Export cannot have yielded.
func (e Entry) Kind() EntryKind {
	switch {
	case e.Store == logStream && strings.HasPrefix(e.Name, logPrefix) && e.Size <= maxMessageBytes:
		return EntryRecord
	case e.Store == markStream && job.IsValidID(e.Name) && e.Size <= maxMessageBytes:
		return EntryMark
	case e.Store == documentStream && isDocumentName(e.Name) && e.Size <= maxObjectBytes:
		return EntryDocument
	case slices.Contains(durableBuckets, bucket(e.Store)):
		return EntryObject
	}
	return EntryInvalid
}

func newEntry(store, name string, attributes map[string]string, content []byte) Entry {
	return Entry{Store: store, Name: name, Attributes: attributes, Size: int64(len(content)), Content: bytes.NewReader(content)}
}

// Export passes the current event log to visit, and then the marks, objects and documents. An object is stored
// before the record that names it, so the result is consistent although missions keep running.
func (b *Bus) Export(ctx context.Context, visit func(Entry) error) error {
	for _, exportStore := range []func(context.Context, func(Entry) error) error{b.exportLog, b.exportTruncations, b.exportObjects, b.exportDocuments} {
		if err := exportStore(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bus) exportLog(ctx context.Context, visit func(Entry) error) error {
	var end, position uint64
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		last, err := b.getLastLogMessage(ctx, logPrefix+">")
		if err == nil {
			end = last.Sequence
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	for position < end && err == nil {
		config := jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: position + 1}
		scanErr := b.scanLog(ctx, config, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) bool {
			headers := map[string]string{}
			for _, name := range []string{recordHeader, summaryHeader, objectHeader} {
				if value := msg.Headers().Get(name); value != "" {
					headers[name] = value
				}
			}
			err = visit(newEntry(logStream, msg.Subject(), headers, msg.Data()))
			position = meta.Sequence.Stream
			if meta.NumPending == 0 {
				end = position
			}
			return err != nil || position >= end
		})
		if !errors.Is(scanErr, errScanInterrupted) {
			err = errors.Join(err, scanErr)
		}
	}
	return err
}

// exportTruncations keeps a log that has lost records from appearing intact after an import.
func (b *Bus) exportTruncations(ctx context.Context, visit func(Entry) error) error {
	marks, err := b.ListTruncations(ctx)
	for _, mark := range marks {
		err = errors.Join(err, visit(newEntry(markStream, mark.Mission, nil, mark.Summary)))
	}
	return err
}

func (b *Bus) exportObjects(ctx context.Context, visit func(Entry) error) error {
	objects, err := b.ListObjects(ctx)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.Incomplete {
			continue
		}
		if err := b.exportObject(ctx, object, visit); err != nil {
			return fmt.Errorf("copy the object %s: %w", object.Name, err)
		}
	}
	return nil
}

func (b *Bus) exportObject(ctx context.Context, object Object, visit func(Entry) error) error {
	if object.isUnbounded() {
		started := false
		return b.streamObject(ctx, object.bucket, object.Name, func(_ context.Context, content io.Reader) error {
			if started {
				return errors.New("the connection was lost during the transfer")
			}
			started = true
			return visit(Entry{Store: string(object.bucket), Name: object.Name, Attributes: object.metadata, Size: object.Size, Content: content})
		})
	}
	content, err := b.getObjectBytes(ctx, object.bucket, object.Name)
	if err != nil {
		return err
	}
	return visit(newEntry(string(object.bucket), object.Name, object.metadata, content))
}

func (b *Bus) exportDocuments(ctx context.Context, visit func(Entry) error) error {
	documents, err := b.ListDocuments(ctx, "*")
	for _, document := range documents {
		err = errors.Join(err, visit(newEntry(documentStream, document.Name, nil, document.Data)))
	}
	return err
}
