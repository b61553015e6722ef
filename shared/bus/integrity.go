package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/bus/filestore"
)

// newFileStore lists the file-backed streams. Copied files are secrets, and are never quarantined.
func newFileStore(dir string) filestore.Store {
	store := filestore.Store{StateDirectory: dir}
	add := func(config jetstream.StreamConfig, stream filestore.Stream) {
		stream.Name = config.Name
		stream.Config, _ = json.Marshal(config) // these constant configurations always encode
		store.Streams = append(store.Streams, stream)
	}
	for _, config := range []jetstream.StreamConfig{newLogConfig(), newMarkConfig(true), newDocumentConfig()} {
		add(config, filestore.Stream{})
	}
	for _, name := range durableBuckets {
		add(name.newStreamConfig(), filestore.Stream{Large: true})
	}
	for _, name := range []bucket{copiesBucket, transitBucket} {
		add(name.newStreamConfig(), filestore.Stream{Large: true, Transient: true})
	}
	add(snapshotsBucket.newStreamConfig(), filestore.Stream{Large: true, Cache: true})
	return store
}

// VerifyFiles reads every stored block of the embedded server, and has corrupt ones salvaged.
// ListDamageReports then lists them. With an external server it does nothing.
func (b *Bus) VerifyFiles(ctx context.Context) error {
	if b.embedded == nil {
		return nil
	}
	// A write in progress looks like corruption, but not twice in a row.
	for range 2 {
		corruptions, err := newFileStore(b.embedded.Directory()).Verify(filestore.Options{})
		if len(corruptions) == 0 {
			return err
		}
	}
	reconnected := b.Reconnected()
	if err := b.embedded.RequestSalvage(); err != nil {
		return fmt.Errorf("%w, and its salvage could not be requested: %w", ErrDamaged, err)
	}
	select {
	case <-reconnected:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(retryTimeout):
		return fmt.Errorf("%w, and the process that serves %s has not salvaged it: end that process", ErrDamaged, b.embedded.Directory())
	}
}

// ListDamageReports lists what was quarantined in the embedded server's state directory.
func (b *Bus) ListDamageReports() []filestore.Report {
	if b.embedded == nil {
		return nil
	}
	return filestore.ListReports(b.embedded.Directory())
}

// countChunks returns the number of stored chunks of each object version that matches pattern, a NUID or "*".
func (b *Bus) countChunks(ctx context.Context, bucketName bucket, pattern string) (map[string]uint64, error) {
	stream, err := b.js.Stream(ctx, bucketName.getStreamName())
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(bucketName.formatChunkSubject(pattern)))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

// errIncomplete is the ErrNotFound of an object that has lost chunks, so that its uploader replaces it.
var errIncomplete = fmt.Errorf("%w: %w: the object has lost chunks", ErrNotFound, ErrDamaged)

// getCompleteInfo is GetInfo for an object that can be read. A read of one without chunks would block until its timeout.
func (b *Bus) getCompleteInfo(ctx context.Context, store jetstream.ObjectStore, bucketName bucket, name string) (*jetstream.ObjectInfo, error) {
	for previousVersion := ""; ; {
		info, err := store.GetInfo(ctx, name)
		if err != nil {
			return nil, translateNotFound(err)
		}
		if info.NUID == previousVersion { // it was not replaced meanwhile
			return nil, errIncomplete
		}
		counts, err := b.countChunks(ctx, bucketName, info.NUID)
		if err != nil || counts[bucketName.formatChunkSubject(info.NUID)] >= uint64(info.Chunks) {
			return info, err
		}
		previousVersion = info.NUID
	}
}
