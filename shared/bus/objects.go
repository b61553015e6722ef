package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/memory"
)

type bucket string

// Workers may write only blobsBucket and transitBucket. Outside packsBucket, an object's name starts with its mission's id.
const (
	packsBucket   bucket = "MUSTER_PACKS"
	recordsBucket bucket = "MUSTER_RECORDS"
	blobsBucket   bucket = "MUSTER_BLOBS"
	// transitBucket holds the requests and replies that are too large for a message, for an hour.
	transitBucket bucket = "MUSTER_TRANSIT"
)

const (
	objectHeader = "Muster-Object"
	// maxMessageBytes reserves space for headers within the 1 MiB that servers allow by default.
	maxMessageBytes = 900 << 10
	// maxInlineBytes is the largest blob that is stored inside its event, which bounds the size of the log.
	maxInlineBytes = 16 << 10
	// maxObjectBytes bounds the size of an object that is decompressed into memory.
	maxObjectBytes = 512 << 20
	// chunkSize is large because each chunk costs the server one fsync.
	chunkSize     = 768 << 10
	objectTimeout = 30 * time.Second
)

func (name bucket) getStreamName() string { return "OBJ_" + string(name) }

func (name bucket) formatChunkSubject(version string) string {
	return "$O." + string(name) + ".C." + version
}

// newStreamConfig differs from the library's default, which allows direct reads: a lagging replica would report a new object as missing.
func (name bucket) newStreamConfig() jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: name.getStreamName(), Subjects: []string{name.formatChunkSubject(">"), "$O." + string(name) + ".M.>"},
		Discard: jetstream.DiscardNew, AllowRollup: true, AllowDirect: false,
	}
	if name == transitBucket {
		config.MaxAge = time.Hour
	}
	return config
}

func (b *Bus) openBucket(ctx context.Context, name bucket) (jetstream.ObjectStore, error) {
	b.mu.Lock()
	store := b.buckets[name]
	b.mu.Unlock()
	if store != nil {
		return store, nil
	}
	// The caller's timeout may be that of a long transfer.
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	store, err := b.js.ObjectStore(ctx, string(name))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		config := name.newStreamConfig()
		config.Replicas = b.getReplicaCount()
		_, err = b.js.CreateStream(ctx, config)
		if err == nil {
			store, err = b.js.ObjectStore(ctx, string(name))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the object store %s: %w", name, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buckets[name] = store
	return store, nil
}

func (b *Bus) putObject(ctx context.Context, bucketName bucket, meta jetstream.ObjectMeta, content io.ReadSeeker) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	meta.Opts = &jetstream.ObjectMetaOptions{ChunkSize: chunkSize}
	return b.retryTransient(ctx, getTransferTimeout(int(size)), func(ctx context.Context) error {
		store, err := b.openBucket(ctx, bucketName)
		if err != nil {
			return err
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err = store.Put(ctx, meta, content)
		return err
	})
}

// putCompressed stores compressed data.
func (b *Bus) putCompressed(ctx context.Context, bucketName bucket, name string, compressed []byte) error {
	return b.putObject(ctx, bucketName, jetstream.ObjectMeta{Name: name}, bytes.NewReader(compressed))
}

// getDecompressed reads and decompresses an object that putCompressed stored.
func (b *Bus) getDecompressed(ctx context.Context, bucketName bucket, name string) ([]byte, error) {
	data, err := b.getObjectBytes(ctx, bucketName, name)
	if err != nil {
		return nil, fmt.Errorf("read the object %s: %w", name, err)
	}
	return decompress(data)
}

func (b *Bus) getObjectBytes(ctx context.Context, bucketName bucket, name string) ([]byte, error) {
	var info *jetstream.ObjectInfo
	err := b.withBucket(ctx, bucketName, objectTimeout, func(ctx context.Context, store jetstream.ObjectStore) (err error) {
		info, err = b.getCompleteInfo(ctx, store, bucketName, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	size := int(min(info.Size, maxObjectBytes))
	// ReadFrom grows a buffer that has less than MinRead bytes to spare.
	buffer := bytes.NewBuffer(memory.Allocate(size + bytes.MinRead))
	err = b.withBucket(ctx, bucketName, getTransferTimeout(size), func(ctx context.Context, store jetstream.ObjectStore) error {
		content, err := store.Get(ctx, name)
		if err != nil {
			return translateNotFound(err)
		}
		defer content.Close()
		buffer.Reset()
		_, err = buffer.ReadFrom(content)
		return err
	})
	return buffer.Bytes(), err
}

// getTransferTimeout returns the timeout of one attempt to read or write an object of size bytes.
func getTransferTimeout(size int) time.Duration {
	const minBytesPerSecond = 256 << 10
	return objectTimeout + time.Duration(size/minBytesPerSecond)*time.Second
}

// withBucket is retryTransient for an operation on an object store. It also retries a digest mismatch five
// times, since a read is incomplete when its replica lags or the object is replaced concurrently.
func (b *Bus) withBucket(ctx context.Context, bucketName bucket, timeout time.Duration, consume func(context.Context, jetstream.ObjectStore) error) error {
	remainingRetries := 5
	return b.retryTransient(ctx, timeout, func(ctx context.Context) error {
		store, err := b.openBucket(ctx, bucketName)
		if err == nil {
			err = consume(ctx, store)
		}
		// The library reads an object through a pipe, which reports the context's deadline as its own.
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("%w: %w", context.DeadlineExceeded, err)
		}
		if errors.Is(err, jetstream.ErrDigestMismatch) && remainingRetries > 0 {
			remainingRetries--
			return nats.ErrTimeout
		}
		return err
	})
}

func translateNotFound(err error) error {
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotFound
	}
	return err
}

func decompress(data []byte) ([]byte, error) {
	size, err := s2.DecodedLen(data)
	if err != nil {
		return nil, err
	}
	if size > maxObjectBytes {
		return nil, fmt.Errorf("an object of %d bytes is larger than any that Muster stores", size)
	}
	endStep := memory.BeginStep(size)
	defer endStep()
	return s2.Decode(nil, data)
}

// setPayload puts data into a message, or into the object store if it does not fit.
func (b *Bus) setPayload(ctx context.Context, msg *nats.Msg, bucketName bucket, name string, data []byte) error {
	if len(data) <= maxMessageBytes {
		msg.Data = data
		return nil
	}
	msg.Header.Set(objectHeader, name)
	return b.putCompressed(ctx, bucketName, name, s2.Encode(nil, data))
}

// getPayload reads the data that setPayload stored.
func (b *Bus) getPayload(ctx context.Context, bucketName bucket, header nats.Header, data []byte) ([]byte, error) {
	if name := header.Get(objectHeader); name != "" {
		return b.getDecompressed(ctx, bucketName, name)
	}
	return data, nil
}

// PutBlob stores data until the mission is garbage-collected.
func (b *Bus) PutBlob(ctx context.Context, mission string, data []byte) (job.Blob, error) {
	if len(data) == 0 {
		return job.Blob{}, nil
	}
	endStep := memory.BeginStep(len(data))
	defer endStep()
	compressed := s2.Encode(nil, data)
	if len(compressed) <= maxInlineBytes {
		return job.Blob{Inline: compressed}, nil
	}
	blob := job.Blob{Object: mission + "/" + nuid.Next()}
	return blob, b.putCompressed(ctx, blobsBucket, blob.Object, compressed)
}

// GetBlob reads the data that PutBlob stored.
func (b *Bus) GetBlob(ctx context.Context, blob job.Blob) ([]byte, error) {
	switch {
	case blob.IsZero():
		return nil, nil
	case blob.Object != "":
		return b.getDecompressed(ctx, blobsBucket, blob.Object)
	}
	return decompress(blob.Inline)
}

func formatProgressName(mission string, token job.ID, index int) string {
	if index == 0 {
		return fmt.Sprintf("%s/progress-%d", mission, token)
	}
	return fmt.Sprintf("%s/progress-%d.%d", mission, token, index)
}

// PutProgress replaces the part index of a job's saved progress with data.
func (b *Bus) PutProgress(ctx context.Context, mission string, token job.ID, index int, data []byte) error {
	endStep := memory.BeginStep(len(data))
	defer endStep()
	return b.putCompressed(ctx, blobsBucket, formatProgressName(mission, token, index), s2.Encode(nil, data))
}

// GetProgress reads the part index of a job's saved progress.
func (b *Bus) GetProgress(ctx context.Context, mission string, token job.ID, index int) ([]byte, error) {
	return b.getDecompressed(ctx, blobsBucket, formatProgressName(mission, token, index))
}
