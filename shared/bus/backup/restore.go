package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// Restore reads archive once to validate it, and again to store it. target must have no mission and no
// coordinator. maxFormat is the newest format that this program reads.
func Restore(ctx context.Context, target *bus.Bus, archive io.ReadSeeker, maxFormat int) (Contents, error) {
	var contents Contents
	err := readArchive(archive, maxFormat, func(entry bus.Entry) error {
		return cmp.Or(ctx.Err(), checkLessonsPreserved(ctx, target, entry))
	})
	if err != nil {
		return contents, job.Refusef("the backup cannot be used: %v", err)
	}
	if err := checkTarget(ctx, target); err != nil {
		return contents, err
	}
	if err := target.BeginImport(ctx); err != nil {
		return contents, err
	}
	err = readArchive(archive, maxFormat, func(entry bus.Entry) error {
		contents.countEntry(entry)
		return target.Import(ctx, entry)
	})
	if err == nil {
		err = target.FinishImport(ctx)
	}
	if err != nil {
		return contents, fmt.Errorf("the restore was interrupted, so run it again: %w", err)
	}
	return contents, nil
}

// checkLessonsPreserved refuses an entry that would replace different lessons, since no log can rebuild them.
func checkLessonsPreserved(ctx context.Context, target *bus.Bus, entry bus.Entry) error {
	if entry.Kind() != bus.EntryDocument || !strings.HasPrefix(entry.Name, bus.DocumentLessons+".") {
		return nil
	}
	existing, err := target.GetDocument(ctx, entry.Name, 0)
	if err != nil || existing.Version == 0 {
		return err
	}
	data, err := io.ReadAll(entry.Content)
	if err == nil && !bytes.Equal(data, existing.Data) {
		return errors.New("it would replace lessons that are here already: restore into an empty state directory or fleet, " +
			"and transfer them with muster lessons export and import")
	}
	return err
}

// checkTarget refuses a target that has a coordinator, or missions other than those of an interrupted restore.
func checkTarget(ctx context.Context, target *bus.Bus) error {
	if err := target.CheckRestoreComplete(ctx); !errors.Is(err, bus.ErrRestoreIncomplete) {
		summaries, listErr := target.ListSummaries(ctx)
		if err := errors.Join(err, listErr); err != nil {
			return err
		}
		if len(summaries) > 0 {
			return job.Refusef("there are missions here already: restore into an empty state directory or fleet")
		}
	}
	if target.Ping(ctx, target.CoordinatorAddress()) {
		return job.Refusef("a coordinator would adopt missions before they are complete: stop the hub or the coordinators, restore, and start them again")
	}
	return nil
}
