package git

import "context"

// Exchange transfers the LFS objects of one mission between the local store and other machines, and provides the
// mission's history.
type Exchange interface {
	// GetHistory returns the history of base, whose layers are in the store, or nil if the mission has none for base.
	GetHistory(base string) *History
	// Fetch downloads the objects to the local store. It skips those that are not available.
	Fetch(ctx context.Context, pointers []LFSPointer) error
	// Upload makes objects of the local store available to other machines.
	Upload(ctx context.Context, pointers []LFSPointer) error
}
