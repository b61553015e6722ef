package git

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"strings"
)

// streamLargeBlobs makes git stream blobs over 16 MiB and skip their delta search. By default it holds several in
// memory.
const streamLargeBlobs = "core.bigFileThreshold=16m"

// WritePack writes a pack of the objects that revs select to w. options are passed to git pack-objects.
func (r Runner) WritePack(ctx context.Context, w io.Writer, revs []string, options ...string) error {
	return r.RunStreaming(ctx, strings.NewReader(strings.Join(revs, "\n")+"\n"), w,
		append([]string{"-c", streamLargeBlobs, "pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset", "--compression=1"}, options...)...)
}

// loosePackLimit is git's default unpackLimit: a pack with fewer objects is unpacked, so that small packs do not
// accumulate.
const loosePackLimit = 100

// Unpack adds the objects of pack to the repository.
func (r Runner) Unpack(ctx context.Context, pack io.Reader) error {
	buffered := bufio.NewReader(pack)
	header, err := buffered.Peek(12)
	if err != nil {
		return err
	}
	if binary.BigEndian.Uint32(header[8:]) < loosePackLimit {
		return r.RunStreaming(ctx, buffered, nil, "-c", streamLargeBlobs, "-c", "core.fsync=loose-object", "-c", "core.fsyncMethod=batch", "unpack-objects", "-q")
	}
	return r.RunStreaming(ctx, buffered, nil, "-c", streamLargeBlobs, "index-pack", "--stdin")
}
