package bus

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
)

// durableBuckets are the object stores that the log refers to.
var durableBuckets = []bucket{packsBucket, recordsBucket, blobsBucket}

// Object describes a stored object, which is a repository's pack or belongs to a mission.
type Object struct {
	Name     string
	Size     int64
	StoredAt time.Time
	Pack     *Pack
	Mission  string
	// Incomplete means that it has lost chunks, and cannot be read.
	Incomplete bool

	bucket   bucket
	metadata map[string]string
}

// IsProgress reports whether the object is a part of a job's saved conversation.
func (o Object) IsProgress() bool { return strings.HasPrefix(o.Name, o.Mission+"/progress-") }

// IsProgressOf reports whether the object is a part of the saved conversation of the given job.
func (o Object) IsProgressOf(token job.ID) bool {
	return strings.HasPrefix(o.Name+".", formatProgressName(o.Mission, token, 0)+".")
}

// ListObjects lists the objects in durableBuckets.
func (b *Bus) ListObjects(ctx context.Context) ([]Object, error) {
	var all []Object
	for _, bucketName := range durableBuckets {
		objects, err := b.listBucket(ctx, bucketName)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, b.linkParts(ctx, all)
}

func (b *Bus) listBucket(ctx context.Context, bucketName bucket) (objects []Object, err error) {
	var infos []*jetstream.ObjectInfo
	var chunkCounts map[string]uint64
	err = b.withBucket(ctx, bucketName, objectTimeout, func(ctx context.Context, store jetstream.ObjectStore) (err error) {
		infos, err = store.List(ctx)
		if err == nil {
			chunkCounts, err = b.countChunks(ctx, bucketName, "*")
		}
		return err
	})
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, err
	}
	for _, info := range infos {
		o := Object{Name: info.Name, Size: int64(info.Size), StoredAt: info.ModTime, bucket: bucketName, metadata: info.Metadata}
		if chunkCounts[bucketName.formatChunkSubject(info.NUID)] < uint64(info.Chunks) {
			_, err := b.getObjectInfo(ctx, bucketName, info.Name) // it may have been replaced since it was listed
			o.Incomplete = errors.Is(err, ErrDamaged)
		}
		if first, rest, _ := strings.Cut(info.Name, "/"); bucketName == packsBucket {
			depth, _ := strconv.Atoi(info.Metadata["depth"])
			o.Pack = &Pack{Repo: first, Commit: rest, After: info.Metadata["after"], Depth: depth}
		} else {
			o.Mission = first
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// DeleteObject removes an object. A missing object is not an error.
func (b *Bus) DeleteObject(ctx context.Context, o Object) error {
	if o.bucket == copiesBucket {
		return b.eraseObject(ctx, o.Name)
	}
	err := b.withBucket(ctx, o.bucket, objectTimeout, func(ctx context.Context, store jetstream.ObjectStore) error { return store.Delete(ctx, o.Name) })
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	return err
}

// DeleteLog removes a mission's log. The error is ErrConflict if the log no longer ends at end.
func (b *Bus) DeleteLog(ctx context.Context, mission string, end Position) error {
	return b.retryTransient(ctx, objectTimeout, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, logStream)
		if err != nil {
			return err
		}
		switch last, err := b.getLastLogMessage(ctx, logPrefix+mission); {
		case errors.Is(err, ErrNotFound):
			return b.deleteMark(ctx, mission)
		case err != nil:
			return err
		case Position(last.Sequence) != end:
			return ErrConflict
		}
		if err := b.deleteMark(ctx, mission); err != nil {
			return err
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject(logPrefix+mission))
	})
}
