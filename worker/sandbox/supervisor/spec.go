// Package supervisor runs the commands of a job in a child process of the worker, the supervisor.
//
// A threaded process cannot enter a user namespace, and a killed worker cannot terminate its jobs. So each running job
// has a supervisor, which is this executable started under another name. It serves one job at a time, and is reused. It
// kills the job's processes when its connection to the worker closes.
//
// For each job the supervisor restricts one thread, and forks the commands from it. They inherit the restrictions, and
// the thread exits with the job. With [Namespaces], the supervisor is PID 1 of its own user and PID namespaces, and that
// thread also creates new mount, network and IPC namespaces.
package supervisor

import "strings"

// Isolation selects the kernel mechanisms that confine commands.
type Isolation int

// The kinds of isolation.
const (
	// NoIsolation only tracks processes and enforces the limits.
	NoIsolation Isolation = iota
	// Namespaces gives a job its own root directory, loopback and process table, with Landlock inside them.
	Namespaces
	// Seccomp confines files with Landlock, and sockets, metadata and processes with a seccomp monitor.
	Seccomp
)

// Spec describes the confinement of one job.
type Spec struct {
	// Rules limit file access, by paths as the job sees them.
	Rules []Rule
	// OpenNetwork leaves the job on the worker's network.
	OpenNetwork bool
	// MaxLandlockABI, unless zero, limits the Landlock features that are used to those of an older kernel.
	MaxLandlockABI int

	// RootDirectory is an existing directory on which the job's root is mounted. Mounts and Symlinks fill that root; a
	// mount comes after those above it. All three apply to Namespaces only.
	RootDirectory string
	Mounts        []Mount
	Symlinks      []Symlink

	// ProcessRecord is the file from which process.ReapOrphans finds the job's processes. Namespaces need none.
	ProcessRecord string
	Limits        Limits
	// MeteredPaths are the directories of the worker whose growth counts toward Limits.Disk.
	MeteredPaths []string
}

// Limits are in bytes. Zero is no limit.
type Limits struct{ Memory, Disk int64 }

// Access is what a rule permits.
type Access int

// The kinds of access.
const (
	// Hidden removes a path from the rules above it. A rule at or below the path grants access again.
	Hidden Access = iota
	// Listable permits only the listing of directories, also of hidden ones below it.
	Listable
	Readable
	Writable
	// Unlistable is Writable without the listing of directories.
	Unlistable
)

// Rule applies to a file, or to a directory and all below it. Path is absolute and has no symlinks.
type Rule struct {
	Path   string
	Access Access
}

// Mount shows Source, a path of the worker, at Target.
type Mount struct {
	Source, Target string
	// Access is Readable, Writable or Hidden. A hidden mount covers Target with an empty directory or file.
	Access Access
	// Layers, if any, are read-only directories that show through Source, the topmost first. WorkDirectory is then an
	// empty directory on the file system of Source, for overlayfs.
	Layers        []string
	WorkDirectory string
}

// Symlink is created at Path unless something is there.
type Symlink struct{ Path, Target string }

// IsBelow reports whether path is inside directory, and is not directory itself. Both must be clean.
func IsBelow(path, directory string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(directory, "/"))
	return ok && len(rest) > 1 && rest[0] == '/'
}

// IsWithin reports whether path is directory or is inside it.
func IsWithin(path, directory string) bool { return path == directory || IsBelow(path, directory) }

// SelectPaths returns the paths of the rules with the given access.
func SelectPaths(rules []Rule, access Access) []string {
	var paths []string
	for _, rule := range rules {
		if rule.Access == access {
			paths = append(paths, rule.Path)
		}
	}
	return paths
}
