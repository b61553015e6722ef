package mirror

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// faultyPacks counts the reads of packs, and can break the connection halfway through the next one.
type faultyPacks struct {
	*bus.Bus
	readCount     atomic.Int32
	breakNextRead atomic.Bool
}

func (pointer *faultyPacks) ReadPack(ctx context.Context, pack bus.Pack, consume func(context.Context, io.Reader) error) error {
	pointer.readCount.Add(1)
	shouldBreak := pointer.breakNextRead.Swap(false)
	if !shouldBreak {
		return pointer.Bus.ReadPack(ctx, pack, consume)
	}
	_ = pointer.Bus.ReadPack(ctx, pack, func(ctx context.Context, content io.Reader) error { return consume(ctx, io.LimitReader(content, 150)) })
	return bus.ErrUnavailable
}

// fixture is a user's repository and a bus.
type fixture struct {
	t        *testing.T
	bus      *bus.Bus
	checkout *checkout.Checkout
}

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) *fixture {
	directory := t.TempDir()
	checkError(t, os.WriteFile(filepath.Join(directory, "README"), nil, 0o600))
	checkError(t, checkout.CreateRepository(t.Context(), directory, "Test", "test@example.com", "first"))
	userCheckout, err := checkout.Find(t.Context(), directory)
	checkError(t, err)
	b, err := bus.OpenEmbedded(t.Context(), t.TempDir())
	checkError(t, err)
	t.Cleanup(b.Close)
	return &fixture{t, b, userCheckout}
}

// uploadBase commits a file whose content is its name, and uploads that commit as the base of a mission of the same name.
func (f *fixture) uploadBase(name string, earlier ...MissionBase) MissionBase {
	checkError(f.t, os.WriteFile(filepath.Join(f.checkout.Root, name), []byte(name), 0o600))
	command := exec.Command("sh", "-c", "git add --all && git commit -q --no-gpg-sign -m commit && git rev-parse HEAD")
	command.Dir = f.checkout.Root
	output, err := command.Output()
	checkError(f.t, err)
	base := MissionBase{Mission: name, Commit: strings.TrimSpace(string(output))}
	checkError(f.t, Upload(f.t.Context(), f.bus, f.checkout, base, earlier))
	return base
}

// newSet returns the mirrors of a machine with an empty disk.
func (f *fixture) newSet() (*Set, *faultyPacks) {
	set := NewSet(f.bus, f.t.TempDir())
	f.t.Cleanup(set.Close)
	packs := &faultyPacks{Bus: f.bus}
	set.packs = packs
	return set, packs
}

func (f *fixture) openStore(set *Set, base MissionBase) *store.Store {
	f.t.Helper()
	gitStore, err := set.Open(f.t.Context(), f.checkout.ID, base.Commit)
	checkError(f.t, err)
	return gitStore
}

func checkFile(t *testing.T, gitStore *store.Store, commit, path, expected string) {
	t.Helper()
	files, err := gitStore.OpenFS(commit)
	checkError(t, err)
	actual, err := fs.ReadFile(files, path)
	checkError(t, err)
	if string(actual) != expected {
		t.Errorf("%s = %.40q, expected %.40q", path, actual, expected)
	}
}

func TestConcurrentOpensDownloadEachPackOfAChainOnce(t *testing.T) {
	f := newFixture(t)
	first := f.uploadBase("first")
	second := f.uploadBase("second", first)
	set, packs := f.newSet()
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := set.Open(t.Context(), f.checkout.ID, second.Commit)
			return err
		})
	}
	checkError(t, group.Wait())
	checkFile(t, f.openStore(set, second), second.Commit, "first", "first")
	if actual := packs.readCount.Load(); actual != 2 {
		t.Errorf("read count = %d, expected 2", actual)
	}
}

func TestInterruptedDownloadIsRepeated(t *testing.T) {
	f := newFixture(t)
	base := f.uploadBase("first")
	set, packs := f.newSet()
	packs.breakNextRead.Store(true)
	if _, err := set.Open(t.Context(), f.checkout.ID, base.Commit); !errors.Is(err, bus.ErrUnavailable) {
		t.Fatalf("Open returned %v, expected %v", err, bus.ErrUnavailable)
	}
	checkFile(t, f.openStore(set, base), base.Commit, "first", "first")
}

func TestRepairEmptiesOnlyACorruptMirror(t *testing.T) {
	f := newFixture(t)
	base := f.uploadBase("first")
	set, _ := f.newSet()
	openedAt := time.Now()
	blobID, err := f.openStore(set, base).WriteBlob([]byte("first"))
	checkError(t, err)
	repaired := set.Repair(t.Context(), f.checkout.ID, base.Commit, "", openedAt)
	if repaired {
		t.Fatal("an intact mirror was emptied")
	}

	path := filepath.Join(set.dir, f.checkout.ID, "objects", blobID[:2], blobID[2:])
	checkError(t, os.Remove(path))
	checkError(t, os.WriteFile(path, nil, 0o600))
	repaired = set.Repair(t.Context(), f.checkout.ID, base.Commit, "", openedAt)
	if !repaired {
		t.Fatal("a mirror with an empty object was not emptied")
	}
	checkFile(t, f.openStore(set, base), base.Commit, "first", "first")
}

func TestFetchTransfersSmallAndLargeCommitsAfterALostReply(t *testing.T) {
	f := newFixture(t)
	base := f.uploadBase("first")
	ownerSet, _ := f.newSet()
	ownerStore := f.openStore(ownerSet, base)
	var requestCount atomic.Int32
	routes := bus.Routes{}
	bus.AddRoute(routes, job.FetchPack, func(ctx context.Context, request job.PackRequest) (job.PackResponse, error) {
		count := requestCount.Add(1)
		if count == 1 {
			return job.PackResponse{}, bus.ErrSuppressReply
		}
		return BuildPack(ctx, f.bus, ownerStore, base.Commit, request)
	})
	stop, err := f.bus.Serve(t.Context(), bus.OwnerAddress(base.Mission), routes)
	checkError(t, err)
	defer stop()

	workerSet, _ := f.newSet()
	assignment := &job.Assignment{MissionID: base.Mission, Repo: f.checkout.ID, Base: base.Commit}
	for _, size := range []int{100, 2 * maxInlinePack} {
		content := make([]byte, size)
		_, _ = rand.Read(content) // it never fails
		tree, err := ownerStore.ApplyEdits(base.Commit, []git.Edit{{Path: "data", Mode: git.ModeRegular, Content: content}})
		checkError(t, err)
		commit, err := ownerStore.WriteCommit(store.Commit{Tree: tree, Parent: base.Commit}, store.Signature{Name: "Test", Email: "test@example.com", Time: time.Now()}, "message")
		checkError(t, err)
		workerStore, err := workerSet.Fetch(t.Context(), assignment, commit)
		checkError(t, err)
		checkFile(t, workerStore, commit, "data", string(content))
	}
}
