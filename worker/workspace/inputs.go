package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/ecosystem"
)

// SetupInputs are the inputs that determine the result of setup.
type SetupInputs struct {
	*job.Assignment
	// Commands are the gate commands that will use the snapshot.
	Commands []string
	Store    *store.Store
	Copies   []job.CopiedFile
	// MountPath is where commands see the workspace, or empty if they see the worker's own paths.
	MountPath string
}

// computeKey returns a hash of the inputs that are outside the repository.
func (in SetupInputs) computeKey() string {
	key := struct {
		Command, MountPath string
		Env                []string
		Copies             []job.CopiedFile
		Repositories       []job.RepoDependency
	}{Command: in.Hooks.Setup, MountPath: in.MountPath, Env: in.Env, Copies: in.Copies}
	if strings.Contains(in.Hooks.Setup, "MUSTER_REPOS") {
		key.Repositories = in.RepoDependencies
	}
	encoded, _ := json.Marshal(key) // these types always encode
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:8])
}

// Precision selects which differences between two commits make setup run again.
type Precision int

const (
	// SameDependencies ignores the source files that setup read. That suffices for an attempt, because the gate
	// verifies its change.
	SameDependencies Precision = iota
	// SameInputs also needs every other file that setup read to be the same, as when it compiles the project.
	SameInputs
)

// matchesSnapshot reports whether setup would produce the same files on commit as it did for record.
func (in SetupInputs) matchesSnapshot(record *snapshotRecord, commit string, precision Precision) bool {
	deltas, err := in.Store.DiffCommits(record.Commit, commit)
	return err == nil && !slices.ContainsFunc(deltas, func(d git.Delta) bool {
		if ecosystem.OfFile(path.Base(d.Path)) != "" {
			needsVersion := precision == SameInputs && in.mayRecordVersion(record, d.Path)
			return record.Trace.coversManifest(d.Path) && (needsVersion || !in.differsOnlyInVersion(d))
		}
		return in.isDeclaredInput(d) || slices.Contains(record.DerivedPaths, d.Path) || precision == SameInputs && record.Trace.coversSource(d)
	})
}

// ChangesDependencies reports whether two commits may need different dependencies, based on the names of the changed
// files.
func (in SetupInputs) ChangesDependencies(from, to string) bool {
	return !in.matchesSnapshot(&snapshotRecord{Commit: from}, to, SameDependencies)
}

// isDeclaredInput is true for a patch to a package, a submodule, and a file that the command names.
func (in SetupInputs) isDeclaredInput(d git.Delta) bool {
	directory := path.Base(path.Dir(d.Path))
	words := ecosystem.SplitWords(in.Hooks.Setup)
	namesFile := func(word string) bool { return strings.HasSuffix("/"+d.Path, "/"+path.Clean(word)) }
	return d.New.Mode == git.ModeSubmodule || directory == "requirements" || directory == "patches" ||
		path.Base(d.Path) == "Makefile" && slices.Contains(words, "make") || slices.ContainsFunc(words, namesFile)
}

// mayRecordVersion reports whether a snapshot can contain the project's version from manifest: in generated files, or
// in the metadata of an installed Python project, unless the gate runs uv, which updates that.
func (in SetupInputs) mayRecordVersion(record *snapshotRecord, manifest string) bool {
	usesUV := func(command string) bool {
		words := ecosystem.SplitWords(command)
		return slices.Contains(words, "uv") && !slices.Contains(words, "--no-sync")
	}
	return record.Trace.GeneratesFiles || path.Base(manifest) == "pyproject.toml" && !slices.ContainsFunc(in.Commands, usesUV)
}

func (in SetupInputs) differsOnlyInVersion(d git.Delta) bool {
	if !d.Old.Mode.IsFile() || d.Old.Mode != d.New.Mode {
		return false
	}
	before, beforeErr := in.Store.ReadBlob(d.Old.ID)
	after, afterErr := in.Store.ReadBlob(d.New.ID)
	name := path.Base(d.Path)
	return beforeErr == nil && afterErr == nil && bytes.Equal(ecosystem.StripOwnVersion(name, before), ecosystem.StripOwnVersion(name, after))
}
