package job

// CopiedFiles are the ignored files that a mission's copy key adds to the workspaces of one repository.
// They are never stored in the event log.
type CopiedFiles struct {
	Files []CopiedFile `json:"files"`
	// RedactedValues are the values in Files that are redacted from output.
	RedactedValues []string `json:"hidden,omitempty"`
	// ForbiddenValues are the RedactedValues that the base commit does not contain. No change may add them.
	ForbiddenValues []string `json:"private,omitempty"`
}

// CopiedFile is one file of CopiedFiles.
type CopiedFile struct {
	Path       string `json:"path"`
	Executable bool   `json:"executable,omitempty"`
	Content    []byte `json:"content"`
}
