package bus

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

// Pack describes the stored git pack of a base commit.
type Pack struct {
	Repo, Commit string
	// After is the base commit whose objects the pack leaves out, if any. Depth counts such links.
	After string
	Depth int
	// Parts names the other objects in packsBucket that the pack requires. Only ListObjects sets it.
	Parts []string
}

const (
	packTimeout = 30 * time.Minute
	openTimeout = 15 * time.Second
)

func (p Pack) getObjectName() string { return p.Repo + "/" + p.Commit }

// PutPack stores a base commit's pack.
func (b *Bus) PutPack(ctx context.Context, p Pack, content io.ReadSeeker) error {
	metadata := map[string]string{"after": p.After, "depth": strconv.Itoa(p.Depth)}
	return b.putObject(ctx, packsBucket, jetstream.ObjectMeta{Name: p.getObjectName(), Metadata: metadata}, content)
}

// FindPack returns the pack of a base commit. The error is ErrNotFound unless it and every pack that it builds on are complete.
func (b *Bus) FindPack(ctx context.Context, repo, commit string) (Pack, error) {
	pack, err := b.describePack(ctx, repo, commit)
	visited := map[string]bool{commit: true}
	for link := pack; err == nil && link.After != "" && !visited[link.After]; {
		visited[link.After] = true
		link, err = b.describePack(ctx, repo, link.After)
	}
	return pack, err
}

func (b *Bus) describePack(ctx context.Context, repo, commit string) (Pack, error) {
	p := Pack{Repo: repo, Commit: commit}
	info, err := b.getObjectInfo(ctx, packsBucket, p.getObjectName())
	if err != nil {
		return p, err
	}
	p.After = info.Metadata["after"]
	p.Depth, err = strconv.Atoi(info.Metadata["depth"])
	return p, err
}

func (b *Bus) getObjectInfo(ctx context.Context, bucketName bucket, name string) (info *jetstream.ObjectInfo, err error) {
	err = b.withBucket(ctx, bucketName, requestTimeout, func(ctx context.Context, store jetstream.ObjectStore) (err error) {
		info, err = b.getCompleteInfo(ctx, store, bucketName, name)
		return err
	})
	return info, err
}

// ReadPack streams a pack to consume, which is called again after a lost connection.
func (b *Bus) ReadPack(ctx context.Context, p Pack, consume func(context.Context, io.Reader) error) error {
	return b.streamObject(ctx, packsBucket, p.getObjectName(), consume)
}

// PutTransit stores content of any size for an hour, and returns its name.
func (b *Bus) PutTransit(ctx context.Context, content io.ReadSeeker) (string, error) {
	name := nuid.Next()
	return name, b.putObject(ctx, transitBucket, jetstream.ObjectMeta{Name: name}, content)
}

// ReadTransit is ReadPack for what PutTransit stored.
func (b *Bus) ReadTransit(ctx context.Context, name string, consume func(context.Context, io.Reader) error) error {
	return b.streamObject(ctx, transitBucket, name, consume)
}

func (b *Bus) streamObject(ctx context.Context, bucketName bucket, name string, consume func(context.Context, io.Reader) error) error {
	return b.withBucket(ctx, bucketName, packTimeout, func(ctx context.Context, store jetstream.ObjectStore) error {
		// A server crash loses the requests that open the object. They are retried after openTimeout, not packTimeout.
		readCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		openTimer := time.AfterFunc(openTimeout, cancel)
		content, err := b.openObject(readCtx, store, bucketName, name)
		if !openTimer.Stop() && ctx.Err() == nil {
			return nats.ErrTimeout
		}
		if err != nil {
			return err
		}
		defer content.Close()
		if err := consume(ctx, content); err != nil {
			return errors.Join(err, content.Error())
		}
		return nil
	})
}

func (b *Bus) openObject(ctx context.Context, store jetstream.ObjectStore, bucketName bucket, name string) (jetstream.ObjectResult, error) {
	if _, err := b.getCompleteInfo(ctx, store, bucketName, name); err != nil {
		return nil, err
	}
	content, err := store.Get(ctx, name)
	return content, translateNotFound(err)
}
