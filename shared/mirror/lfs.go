package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// lfsMarkerObject is an empty object in the LFS store of each mission that has LFS objects. Without it, a fetch skips the search for pointers.
const lfsMarkerObject = "in-use"

// missionExchange gives one machine access to a mission's LFS objects and history.
type missionExchange struct {
	mirror              *mirror
	parts               bus.Parts
	repoLFS, missionLFS bus.LFSStore
	// hasBase is true once the base commit's LFS objects are in the mirror.
	hasBase atomic.Bool
	// history is nil until fetchHistory has read it, and empty if the mission has none.
	history atomic.Pointer[git.History]
}

func (exchange *missionExchange) fetchBase(ctx context.Context) error {
	if exchange.hasBase.Load() {
		return nil
	}
	var pointers []git.LFSPointer
	for id, size := range exchange.parts.LFSObjects {
		pointers = append(pointers, git.LFSPointer{OID: id, Size: size})
	}
	err := exchange.Fetch(ctx, pointers)
	exchange.hasBase.Store(err == nil)
	return err
}

// Fetch implements git.Exchange.
func (exchange *missionExchange) Fetch(ctx context.Context, pointers []git.LFSPointer) error {
	return forEachPointer(ctx, pointers, func(ctx context.Context, pointer git.LFSPointer) error {
		// Jobs that need the same object share one download.
		downloadLock := &exchange.mirror.downloadLocks[crc32.ChecksumIEEE([]byte(pointer.OID))%uint32(len(exchange.mirror.downloadLocks))]
		downloadLock.Lock()
		defer downloadLock.Unlock()
		if _, missing := exchange.parts.MissingLFSObjects[pointer.OID]; missing {
			return nil
		}
		if _, inBase := exchange.parts.LFSObjects[pointer.OID]; inBase {
			return downloadLFSObject(ctx, exchange.repoLFS, exchange.mirror.LFSDirectory(), pointer)
		}
		return downloadLFSObjectIfStored(ctx, exchange.missionLFS, exchange.mirror.LFSDirectory(), pointer)
	})
}

// Upload implements git.Exchange.
func (exchange *missionExchange) Upload(ctx context.Context, pointers []git.LFSPointer) error {
	hasMarker, err := exchange.missionLFS.Has(ctx, lfsMarkerObject)
	if err == nil && !hasMarker {
		err = exchange.missionLFS.Put(ctx, lfsMarkerObject, strings.NewReader(""))
	}
	if err != nil {
		return err
	}
	return forEachPointer(ctx, pointers, func(ctx context.Context, pointer git.LFSPointer) error {
		return uploadLFSObject(ctx, exchange.missionLFS, exchange.mirror.LFSDirectory(), pointer)
	})
}

// FetchLFSObjects downloads to the user's repository the LFS objects of a mission's commits in the range from..to.
func FetchLFSObjects(ctx context.Context, b *bus.Bus, userCheckout *checkout.Checkout, mission, from, to string) error {
	lfsStore := b.MissionLFSStore(mission)
	if hasMarker, err := lfsStore.Has(ctx, lfsMarkerObject); !hasMarker {
		return err
	}
	pointers, err := userCheckout.ListLFSPointersInRange(ctx, from, to)
	if err != nil {
		return err
	}
	gitStore := userCheckout.FindLFSDirectory(ctx)
	return forEachPointer(ctx, slices.Collect(maps.Values(pointers)), func(ctx context.Context, pointer git.LFSPointer) error {
		return downloadLFSObjectIfStored(ctx, lfsStore, gitStore, pointer)
	})
}

// CheckLFSObjects returns an error if an LFS object that one of changes created is missing.
func CheckLFSObjects(ctx context.Context, b *bus.Bus, mission string, changes []job.Blob) error {
	lfsStore := b.MissionLFSStore(mission)
	if hasMarker, err := lfsStore.Has(ctx, lfsMarkerObject); !hasMarker {
		return err
	}
	for _, change := range changes {
		archive, err := b.GetBlob(ctx, change)
		edits, decodeErr := git.DecodeEdits(archive)
		if err := cmp.Or(err, decodeErr); err != nil {
			return err
		}
		for _, e := range edits {
			if pointer, created := e.LFSPointer(); created {
				if stored, err := lfsStore.Has(ctx, pointer.OID); !stored {
					return cmp.Or(err, fmt.Errorf("the LFS object of %s in mission %s is missing", e.Path, mission))
				}
			}
		}
	}
	return nil
}

func uploadLFSObject(ctx context.Context, lfsStore bus.LFSStore, from git.LFSDirectory, pointer git.LFSPointer) error {
	if stored, err := lfsStore.Has(ctx, pointer.OID); stored || err != nil {
		return err
	}
	// A corrupt object in the store would prevent the upload of a valid one.
	if err := from.Verify(pointer); err != nil {
		return err
	}
	file, err := from.Open(pointer)
	if err != nil {
		return err
	}
	defer file.Close()
	return lfsStore.Put(ctx, pointer.OID, file)
}

func downloadLFSObject(ctx context.Context, lfsStore bus.LFSStore, to git.LFSDirectory, pointer git.LFSPointer) error {
	if to.Has(pointer) {
		return nil
	}
	if err := lfsStore.Read(ctx, pointer.OID, func(_ context.Context, content io.Reader) error { return to.Add(pointer, content) }); err != nil {
		return fmt.Errorf("fetch the LFS object %.12s: %w", pointer.OID, err)
	}
	return nil
}

// downloadLFSObjectIfStored ignores a missing object. A task uploads the objects that it creates, so it only copied that pointer.
func downloadLFSObjectIfStored(ctx context.Context, lfsStore bus.LFSStore, to git.LFSDirectory, pointer git.LFSPointer) error {
	if err := downloadLFSObject(ctx, lfsStore, to, pointer); !errors.Is(err, bus.ErrNotFound) {
		return err
	}
	return nil
}

// forEachPointer calls action once for each distinct pointer, with up to 4 calls at a time.
func forEachPointer(ctx context.Context, pointers []git.LFSPointer, action func(context.Context, git.LFSPointer) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	seen := map[git.LFSPointer]bool{}
	for _, pointer := range pointers {
		if !seen[pointer] {
			seen[pointer] = true
			group.Go(func() error { return action(ctx, pointer) })
		}
	}
	return group.Wait()
}

// UploadLFSObjects uploads to a mission's store the LFS objects of the user's commits in the range from..to.
func UploadLFSObjects(ctx context.Context, b *bus.Bus, userCheckout *checkout.Checkout, mission, from, to string) error {
	found, err := userCheckout.ListLFSPointersInRange(ctx, from, to)
	if err != nil || len(found) == 0 {
		return err
	}
	lfsStore := b.MissionLFSStore(mission)
	gitStore := userCheckout.FindLFSDirectory(ctx)
	if err := lfsStore.Put(ctx, lfsMarkerObject, strings.NewReader("")); err != nil {
		return err
	}
	return forEachPointer(ctx, slices.Collect(maps.Values(found)), func(ctx context.Context, pointer git.LFSPointer) error {
		if !gitStore.Has(pointer) { // a task only copied the pointer
			return nil
		}
		return uploadLFSObject(ctx, lfsStore, gitStore, pointer)
	})
}
