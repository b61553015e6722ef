package job

// Repair tells an attempt why it continues a conversation that had ended.
type Repair struct {
	// PreviousStart is the commit to which the saved edits apply. If it is not the job's start commit, they must be rebased.
	PreviousStart string `json:"previous_start"`
	// Failure is why the edits did not land. It is nil if they were not at fault.
	Failure *Failure `json:"failure,omitempty"`
	// Hint is the text of retry --hint.
	Hint string `json:"hint,omitempty"`
}

// WasIncomplete reports whether the agent itself had stopped before the task was done. r may be nil.
func (r *Repair) WasIncomplete() bool {
	return r != nil && r.Failure != nil && r.Failure.Cause == CauseIncomplete
}

// RebaseEdits moves the saved edits of a repair onto its start commit.
const RebaseEdits Method[RebaseRequest, RebaseResponse] = "job.rebase"

// RebaseRequest has edits that apply to Repair.PreviousStart, in the format of git.EncodeEdits.
type RebaseRequest struct {
	JobID ID   `json:"token"`
	Edits Blob `json:"edits,omitzero"`
}

// RebaseResponse has edits that apply to the job's start commit.
type RebaseResponse struct {
	Edits Blob `json:"edits,omitzero"`
	RebaseReport
}

// RebaseReport is what an agent is told about a rebase.
type RebaseReport struct {
	// ChangedFiles lists the first files that differ between the two start commits, and OmittedFileCount counts the others.
	ChangedFiles     []string   `json:"changed,omitempty"`
	OmittedFileCount int        `json:"omitted,omitempty"`
	Conflicts        []Conflict `json:"conflicts,omitempty"`
}

// Conflict is a file in which an agent's edits did not merge.
type Conflict struct {
	Path string `json:"path"`
	// HasMarkers is true if the file contains both sides, between conflict markers. Otherwise it is as on the branch.
	HasMarkers bool `json:"markers,omitempty"`
	// MarkerLikeLineCount counts the lines of the file's own content that have the form of a marker.
	MarkerLikeLineCount int `json:"marker_like,omitempty"`
	// RegenerateCommand is set if a command rebuilds the file.
	RegenerateCommand string `json:"regenerate,omitempty"`
	// Excerpt shows both sides. It is empty once the excerpts of earlier files have reached their size limit.
	Excerpt string `json:"excerpt,omitempty"`
}
