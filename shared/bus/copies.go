package bus

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
)

// copiesBucket holds secrets, so backups exclude it. Workers have read-only access.
const copiesBucket bucket = "MUSTER_COPIES"

// PutCopies stores the files for a mission's workspaces in one repository.
func (b *Bus) PutCopies(ctx context.Context, mission, repo string, c *job.CopiedFiles) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	name := mission + "/" + repo
	if err := b.eraseObject(ctx, name); err != nil {
		return err
	}
	return b.putCompressed(ctx, copiesBucket, name, s2.Encode(nil, data))
}

// GetCopies reads what PutCopies stored. The error is ErrNotFound after DeleteCopies.
func (b *Bus) GetCopies(ctx context.Context, mission, repo string) (c job.CopiedFiles, err error) {
	data, err := b.getDecompressed(ctx, copiesBucket, mission+"/"+repo)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	return c, err
}

// ListCopies lists the copied files of all missions, with one object for each repository.
func (b *Bus) ListCopies(ctx context.Context) ([]Object, error) {
	return b.listBucket(ctx, copiesBucket)
}

// DeleteCopies erases the files that were stored for a mission's `copy` setting.
func (b *Bus) DeleteCopies(ctx context.Context, mission string) error {
	objects, err := b.ListCopies(ctx)
	for _, o := range objects {
		if o.Mission == mission {
			err = errors.Join(err, b.eraseObject(ctx, o.Name))
		}
	}
	return err
}

// eraseObject overwrites an object's chunks before it deletes it. Deleting alone leaves them in the server's files.
func (b *Bus) eraseObject(ctx context.Context, name string) error {
	err := b.withBucket(ctx, copiesBucket, objectTimeout, func(ctx context.Context, store jetstream.ObjectStore) error {
		info, err := store.GetInfo(ctx, name)
		if err != nil {
			return err
		}
		stream, err := b.js.Stream(ctx, "OBJ_"+string(copiesBucket))
		for err == nil {
			var chunk *jetstream.RawStreamMsg
			chunk, err = stream.GetLastMsgForSubject(ctx, "$O."+string(copiesBucket)+".C."+info.NUID)
			if err == nil {
				err = stream.SecureDeleteMsg(ctx, chunk.Sequence)
			}
		}
		if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
		return store.Delete(ctx, name)
	})
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	return err
}
