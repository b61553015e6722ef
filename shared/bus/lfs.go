package bus

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// LFSStore stores the Git LFS objects of one repository or mission.
type LFSStore struct {
	bus    *Bus
	bucket bucket
	owner  string
}

// RepoLFSStore holds the LFS objects of a repository's bases.
func (b *Bus) RepoLFSStore(repo string) LFSStore { return LFSStore{b, packsBucket, repo} }

// MissionLFSStore holds the LFS objects that a mission's tasks made. Workers can write only here.
func (b *Bus) MissionLFSStore(mission string) LFSStore { return LFSStore{b, blobsBucket, mission} }

func (s LFSStore) formatObjectName(id string) string { return s.owner + "/" + lfsPrefix + id }

// Has reports whether an object is stored.
func (s LFSStore) Has(ctx context.Context, id string) (bool, error) {
	_, err := s.bus.getObjectInfo(ctx, s.bucket, s.formatObjectName(id))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Put stores content as the object with the given id.
func (s LFSStore) Put(ctx context.Context, id string, content io.ReadSeeker) error {
	return s.bus.putObject(ctx, s.bucket, jetstream.ObjectMeta{Name: s.formatObjectName(id)}, content)
}

// Read streams an object to consume, which is called again after a lost connection. The error is ErrNotFound if it is not stored.
func (s LFSStore) Read(ctx context.Context, id string, consume func(context.Context, io.Reader) error) error {
	return s.bus.streamObject(ctx, s.bucket, s.formatObjectName(id), consume)
}

// isUnbounded reports whether the object has no size limit. Such an object is immutable.
func (o Object) isUnbounded() bool {
	return o.Pack != nil && !strings.HasSuffix(o.Name, partsSuffix) || strings.HasPrefix(o.Name, o.Mission+"/"+lfsPrefix)
}
