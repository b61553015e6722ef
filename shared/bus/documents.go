package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

// A document is a small value that outlives missions. Each is the only message on its subject and is
// replaced atomically, by compare-and-swap.
const (
	documentStream = "MUSTER_DOCUMENTS"
	documentPrefix = "muster.document."
)

func newDocumentConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: documentStream, Subjects: []string{documentPrefix + ">"}, Storage: jetstream.FileStorage, MaxMsgsPerSubject: 1}
}

// The kinds of document. A document's name is its kind, a dot, and an id.
const (
	DocumentLessons  = "lessons"
	DocumentOutcomes = "outcomes"
	DocumentHistory  = "history"
)

// Document is one version of a document. Versions increase, and version 0 means that it does not exist.
type Document struct {
	Name    string
	Version uint64
	Data    []byte
}

func isDocumentName(name string) bool {
	kind, id, _ := strings.Cut(name, ".")
	return job.IsValidID(kind) && job.IsValidID(id)
}

// GetDocument returns the named document if its version exceeds newerThan, and otherwise the zero value.
// The stream's leader answers, so every write that was acknowledged is seen.
func (b *Bus) GetDocument(ctx context.Context, name string, newerThan uint64) (d Document, err error) {
	err = b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		stream, err := b.openDocuments(ctx)
		if err != nil {
			return err
		}
		msg, err := stream.GetMsg(ctx, newerThan+1, jetstream.WithGetMsgSubject(documentPrefix+name))
		if err != nil {
			return err
		}
		d.Name = strings.TrimPrefix(msg.Subject, documentPrefix)
		d.Version = msg.Sequence
		d.Data, err = s2.Decode(nil, msg.Data)
		return err
	})
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return Document{}, nil
	}
	return d, err
}

func (b *Bus) openDocuments(ctx context.Context) (jetstream.Stream, error) {
	if stream := b.documents.Load(); stream != nil {
		return *stream, nil
	}
	stream, err := b.js.Stream(ctx, documentStream)
	if err == nil {
		b.documents.Store(&stream)
	}
	return stream, err
}

// ListDocuments returns every document of a kind, or of all kinds for "*". One that is replaced meanwhile
// moves to the end of the stream, so it is not missed.
func (b *Bus) ListDocuments(ctx context.Context, kind string) ([]Document, error) {
	byName := map[string]Document{}
	for after := uint64(0); ; {
		d, err := b.GetDocument(ctx, kind+".*", after)
		if err != nil || d.Version == 0 {
			return slices.Collect(maps.Values(byName)), err
		}
		byName[d.Name] = d
		after = d.Version
	}
}

// UpdateDocument replaces a document with the result of change, and returns once that is on disk. change receives
// nil if the document does not exist. It is called again after a conflict, and may then receive its own last result.
func (b *Bus) UpdateDocument(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	if !isDocumentName(name) {
		return fmt.Errorf("%q is not the name of a document", name)
	}
	b.documentWriteMutex.Lock()
	defer b.documentWriteMutex.Unlock()
	policy := retry.Policy{IsRetryable: isConflict, Delay: 2 * time.Millisecond, MaxDelay: 250 * time.Millisecond, Jitter: 1}
	return retry.Do(ctx, policy, func() error {
		current, err := b.GetDocument(ctx, name, 0)
		if err != nil {
			return err
		}
		data, err := change(current.Data)
		if err != nil || bytes.Equal(data, current.Data) {
			return err
		}
		return b.replaceDocument(ctx, name, current.Version, data)
	})
}

func (b *Bus) replaceDocument(ctx context.Context, name string, version uint64, data []byte) error {
	if version == 0 {
		if err := b.ensureStream(ctx, newDocumentConfig()); err != nil {
			return err
		}
	}
	return b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		_, err := b.js.Publish(ctx, documentPrefix+name, s2.Encode(nil, data), jetstream.WithExpectLastSequencePerSubject(version))
		return err
	})
}
