package coordinator

import (
	"context"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// EventLog is the part of *bus.Bus that stores events. A test wraps it to lose a reply or delay an append.
type EventLog interface {
	eventlog.Store
	Append(ctx context.Context, missionID string, after bus.Position, record, summary []byte) (bus.Position, error)
}

// BlobStore is the part of *bus.Bus that holds the edits, packs and test results that events and requests name.
type BlobStore interface {
	GetBlob(ctx context.Context, blob job.Blob) ([]byte, error)
}
