package mirror

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// maxInlinePack is the size in bytes up to which a pack fits in a message after base64 encoding.
const maxInlinePack = 512 << 10

// BuildPack returns the response to a pack request. A large pack goes through the object store, and is never held in memory.
func BuildPack(ctx context.Context, b *bus.Bus, gitStore *store.Store, base string, r job.PackRequest) (response job.PackResponse, err error) {
	err = spoolToTempFile(func(w io.Writer) error { return gitStore.WritePack(ctx, w, r.Want, base, r.Have) }, func(pack *io.SectionReader) (err error) {
		if pack.Size() <= maxInlinePack {
			response.Pack, err = io.ReadAll(pack)
		} else {
			response.Object, err = b.PutTransit(ctx, pack)
		}
		return err
	})
	return response, err
}

// FetchPack requests commits from a mission's owner, and passes their pack to unpack.
func FetchPack(ctx context.Context, b *bus.Bus, mission string, r job.PackRequest, unpack func(context.Context, io.Reader) error) error {
	response, err := bus.CallOwner(ctx, b, mission, job.FetchPack, r)
	// Packing a large mission can exceed the request timeout. A retry joins the call in progress.
	for errors.Is(err, context.DeadlineExceeded) && b.Ping(ctx, bus.OwnerAddress(mission)) {
		response, err = bus.CallOwner(ctx, b, mission, job.FetchPack, r)
	}
	switch {
	case err != nil:
		return err
	case response.Object != "":
		return b.ReadTransit(ctx, response.Object, unpack)
	}
	return unpack(ctx, bytes.NewReader(response.Pack))
}

// spoolToTempFile passes content through an unlinked file, so that a crash leaves no file behind.
func spoolToTempFile(write func(io.Writer) error, read func(*io.SectionReader) error) error {
	file, err := os.CreateTemp("", "muster-pack-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(os.Remove(file.Name()), write(file)); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return read(io.NewSectionReader(file, 0, info.Size()))
}
