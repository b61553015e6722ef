package git

// Mode is the type of a tree entry. Zero means that the entry does not exist.
type Mode uint32

// The modes that git stores.
const (
	ModeDirectory  Mode = 0o040000
	ModeRegular    Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// IsFile reports whether the mode is that of a regular or executable file.
func (m Mode) IsFile() bool { return m&0o170000 == 0o100000 }

// Entry is the mode and object ID at a path. The zero value means that the path does not exist.
type Entry struct {
	Mode Mode
	ID   string
}

// Delta is the difference between two trees at one path, which is never a directory.
type Delta struct {
	Path     string
	Old, New Entry
}

// ModeFromPermissions returns the mode that git stores for a regular file with the given permission bits.
func ModeFromPermissions(permissions int64) Mode {
	if permissions&0o100 != 0 {
		return ModeExecutable
	}
	return ModeRegular
}
