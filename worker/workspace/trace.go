package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/worker/ecosystem"
)

// accessTrace lists the committed files that setup read, and the directories that it listed. It comes from access times,
// which even the mount option relatime updates on the first read after a write. IsKnown is false on a file system
// that keeps none.
type accessTrace struct {
	IsKnown            bool
	Files, Directories map[string]bool
	// Manifests are those of Files that belong to an ecosystem.
	Manifests []string
	// SourceTypes holds the directory and the extension of each other file, as in "src/*.ts".
	SourceTypes map[string]bool
	// GeneratesFiles is true if setup created more than installed packages, such as build output.
	GeneratesFiles bool
}

func formatSourceType(directory, name string) string { return directory + "/*" + path.Ext(name) }

// coversManifest reports whether a manifest can affect setup, although setup may not have read it, or it may be new.
func (t accessTrace) coversManifest(name string) bool {
	isAtTop := path.Dir(name) == "."
	if !t.IsKnown || t.Files[name] || isAtTop && len(t.Manifests) == 0 {
		return true
	}
	own := ecosystem.OfFile(path.Base(name))
	return slices.ContainsFunc(t.Manifests, func(manifest string) bool {
		// It is a setting beside a manifest that was read, or a sibling of a workspace member that was.
		isBeside := path.Dir(manifest) == path.Dir(name) && (own == ecosystem.Other || own == ecosystem.OfFile(path.Base(manifest)))
		isSibling := !isAtTop && path.Dir(manifest) != "." && path.Dir(path.Dir(manifest)) == path.Dir(path.Dir(name))
		return isBeside || isSibling && path.Base(manifest) == path.Base(name)
	})
}

// coversSource reports whether setup read a file, or may depend on its existence: it is in a directory that setup listed,
// or in a new one below that. Package managers list directories too, so that counts only if setup generated files, or read
// files of the same type there.
func (t accessTrace) coversSource(d git.Delta) bool {
	switch {
	case !t.IsKnown || t.Files[d.Path]:
		return true
	case d.Old.Mode != 0 && d.New.Mode != 0:
		return false
	}
	for directory := path.Dir(d.Path); ; directory = path.Dir(directory) {
		if listed, existed := t.Directories[directory]; existed || directory == "." {
			return listed && (t.GeneratesFiles || t.SourceTypes[formatSourceType(directory, d.Path)])
		}
	}
}

// AccessTracer detects which files of a new workspace are read.
type AccessTracer struct {
	workspace *Workspace
	// before holds the state of each committed file, unless the file system keeps no access times.
	before map[string]unix.Stat_t
}

// StartTrace must come after Muster's last read of the checkout.
func (w *Workspace) StartTrace() *AccessTracer {
	t := &AccessTracer{workspace: w}
	if !waitForAccessTimes(w.Scratch) {
		return t
	}
	// Git reads each file that is as new as its index, so `git status` in setup would seem to need them all.
	_ = os.Chtimes(filepath.Join(w.Dir, ".git", "index"), time.Time{}, time.Now().Add(2*time.Second))
	t.before = map[string]unix.Stat_t{}
	for name := range w.TrackedFiles() {
		t.before[name] = readStat(filepath.Join(w.Dir, name))
	}
	for _, directory := range w.TrackedDirectories() {
		_ = os.Chtimes(filepath.Join(w.Dir, directory), time.Unix(1, 0), time.Time{}) // if this fails, it counts as listed
	}
	return t
}

// waitForAccessTimes reports whether reads update access times in directory. It returns once the coarse clock of file
// times has advanced, so that a read is later than each earlier write.
func waitForAccessTimes(directory string) bool {
	const longestClockTick = 10 * time.Millisecond
	probe := filepath.Join(directory, "access-probe")
	if os.WriteFile(probe, []byte("probe"), 0o600) != nil {
		return false
	}
	time.Sleep(longestClockTick + time.Millisecond)
	_, err := os.ReadFile(probe)
	file := readStat(probe)
	return err == nil && file.Atim.Nano() > file.Mtim.Nano()
}

// readStat returns the zero value for a missing file.
func readStat(path string) (file unix.Stat_t) {
	_ = unix.Lstat(path, &file)
	return file
}

func (t *AccessTracer) collectTrace() accessTrace {
	if t.before == nil {
		return accessTrace{}
	}
	w := t.workspace
	trace := accessTrace{IsKnown: true, Files: map[string]bool{}, Directories: map[string]bool{}, SourceTypes: map[string]bool{}}
	for name, before := range t.before {
		after := readStat(filepath.Join(w.Dir, name))
		// A file that was replaced may have been read first, and a second read of a file leaves no trace.
		if after.Atim == before.Atim && after.Ino == before.Ino && before.Atim.Nano() <= before.Ctim.Nano() {
			continue
		}
		trace.Files[name] = true
		if ecosystem.OfFile(path.Base(name)) != "" {
			trace.Manifests = append(trace.Manifests, name)
		} else {
			trace.SourceTypes[formatSourceType(path.Dir(name), name)] = true
		}
	}
	for _, directory := range w.TrackedDirectories() {
		trace.Directories[directory] = readStat(filepath.Join(w.Dir, directory)).Atim.Sec != 1
	}
	return trace
}
