package git

import "slices"

// History is the git history that a workspace exposes behind a mission's base commit: a snapshot of selected refs of
// the checkout, and the layers that contain the objects reachable from the base and those refs.
type History struct {
	Base string `json:"base"`
	// PackedRefs is the content of a packed-refs file. It is not a string, since a ref name need not be UTF-8.
	PackedRefs []byte `json:"packed_refs,omitempty"`
	// OriginHead is the target of refs/remotes/origin/HEAD, if the checkout has that symbolic ref.
	OriginHead string `json:"origin_head,omitempty"`
	// Shallow lists the boundary commits of a shallow clone.
	Shallow []string `json:"shallow,omitempty"`
	// Partial is true for a partial clone, whose layers lack the objects that it has not fetched.
	Partial bool `json:"partial,omitempty"`
	// Layers are ordered oldest first. Each omits the objects of the layers before it.
	Layers []HistoryLayer `json:"layers,omitempty"`
}

// HistoryLayer describes a pack that is followed by its index, so that no receiver has to run index-pack.
type HistoryLayer struct {
	ID        string `json:"id"`
	PackSize  int64  `json:"pack_size"`
	IndexSize int64  `json:"index_size"`
	// Tips are the objects whose ancestry is complete with this layer.
	Tips []string `json:"tips"`
}

// CanReuseLayersOf reports whether the layers of earlier contain every ancestor of their tips that h needs. They do not
// after a shallow clone was deepened, or if only earlier comes from a partial clone.
func (h *History) CanReuseLayersOf(earlier *History) bool {
	deepened := slices.ContainsFunc(earlier.Shallow, func(commit string) bool { return !slices.Contains(h.Shallow, commit) })
	return !deepened && (h.Partial || !earlier.Partial)
}

// The names of the remote-tracking refs of origin.
const (
	OriginPrefix  = "refs/remotes/origin/"
	OriginHeadRef = OriginPrefix + "HEAD"
)
