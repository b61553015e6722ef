package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"hash"
	"os"
	"path/filepath"
	"strings"
)

// WriteAlternates makes the repository in gitDir also read objects from objectDirs.
func WriteAlternates(gitDir string, objectDirs []string) error {
	return os.WriteFile(filepath.Join(gitDir, "objects", "info", "alternates"), []byte(JoinLines(objectDirs)), 0o600)
}

// WriteShallow marks commits as the shallow boundary of the repository in gitDir. It writes no file if commits is
// empty, because even an empty file makes a repository shallow.
func WriteShallow(gitDir string, commits []string) error {
	if len(commits) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(gitDir, "shallow"), []byte(JoinLines(commits)), 0o600)
}

// JoinLines returns lines as newline-terminated text.
func JoinLines(lines []string) string { return strings.Join(lines, "\n") + "\n" }

// ObjectFormat is the hash algorithm of a repository's object IDs.
type ObjectFormat string

const (
	formatSHA1   ObjectFormat = "sha1"
	formatSHA256 ObjectFormat = "sha256"
)

// DetectObjectFormat returns the format of the repository that contains objectID.
func DetectObjectFormat(objectID string) ObjectFormat {
	if len(objectID) == 2*sha256.Size {
		return formatSHA256
	}
	return formatSHA1
}

// NewHash returns a new hash of the format's algorithm.
func (f ObjectFormat) NewHash() hash.Hash {
	if f == formatSHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// InitBareRepository creates an empty bare repository in gitDir, with automatic garbage collection disabled.
func InitBareRepository(gitDir string, format ObjectFormat) error {
	return InitRepository(gitDir, format, "ref: refs/heads/none", "[gc]\n\tauto = 0\n")
}

// InitRepository writes the minimal files of a repository to gitDir without starting git. head and config are the
// contents of those files. HEAD is written last, so its presence means that the repository is complete.
func InitRepository(gitDir string, format ObjectFormat, head, config string) error {
	for _, subdirectory := range []string{"objects/info", "refs"} {
		if err := os.MkdirAll(filepath.Join(gitDir, subdirectory), 0o700); err != nil {
			return err
		}
	}
	if format != formatSHA1 {
		config += "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + string(format) + "\n"
	}
	if err := os.WriteFile(filepath.Join(gitDir, "config"), []byte(config), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(head+"\n"), 0o600)
}
