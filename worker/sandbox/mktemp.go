package sandbox

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed mktemp.sh
var mktempScript []byte

// shimDirectory, in a job's Scratch, holds the programs that replace those of macOS.
const shimDirectory = "shims"

// installShims writes the replacement for mktemp into scratch, and returns its directory.
func installShims(scratch string) (string, error) {
	directory := filepath.Join(scratch, shimDirectory)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return "", err
	}
	return directory, os.WriteFile(filepath.Join(directory, "mktemp"), mktempScript, 0o700)
}

// addShimsToPath returns env with directory just before /usr/bin in PATH, so that the user's own programs still come first.
func addShimsToPath(env []string, directory string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		value, isPath := strings.CutPrefix(entry, "PATH=")
		directories := filepath.SplitList(value)
		if index := slices.Index(directories, "/usr/bin"); isPath && index >= 0 {
			env[i] = "PATH=" + strings.Join(slices.Insert(directories, index, directory), ":")
		}
	}
	return env
}
