package registry

import (
	"os"
	"path/filepath"
)

// FindExecutable returns the path of the program name in searchPath, or "". Unlike [os/exec.LookPath], it does not read
// the process's own PATH, and it skips relative directories.
func FindExecutable(name, searchPath string) string {
	for _, directory := range filepath.SplitList(searchPath) {
		path := filepath.Join(directory, name)
		info, err := os.Stat(path)
		if err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// FindInstallation returns the parent of the bin directory that holds the program name, after symbolic links, or "".
func FindInstallation(name, searchPath string) string {
	path, err := filepath.EvalSymlinks(FindExecutable(name, searchPath))
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}
