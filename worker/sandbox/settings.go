package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// lookupFunc reads the worker's environment.
type lookupFunc func(string) (string, bool)

func (l lookupFunc) get(name string) string {
	value, _ := l(name)
	return value
}

// joinHome returns a path under the user's home directory, or "" if there is none.
func (l lookupFunc) joinHome(name string) string {
	if home := l.get("HOME"); home != "" {
		return filepath.Join(home, name)
	}
	return ""
}

// findDirectory returns the value of a variable, or else defaultDirectory under the home directory if that exists.
func (l lookupFunc) findDirectory(variable, defaultDirectory string) string {
	if value := l.get(variable); value != "" || defaultDirectory == "" || !pathExists(l.joinHome(defaultDirectory)) {
		return value
	}
	return l.joinHome(defaultDirectory)
}

// joinConfig returns a path under what [os.UserConfigDir] would give.
func (l lookupFunc) joinConfig(name string) string {
	if runtime.GOOS == "darwin" {
		return l.joinHome("Library/Application Support/" + name)
	}
	return filepath.Join(cmp.Or(l.get("XDG_CONFIG_HOME"), l.joinHome(".config")), name)
}

// readGoSettings returns what `go env -w` has stored. Asking go itself would take longer than an instant task.
func readGoSettings(lookup lookupFunc) variables {
	settings := variables{}
	file := cmp.Or(lookup.get("GOENV"), lookup.joinConfig("go/env"))
	if !filepath.IsAbs(file) {
		return settings
	}
	text, _ := os.ReadFile(file) // it need not exist
	for line := range strings.Lines(string(text)) {
		if key, value, ok := strings.Cut(line, "="); ok && !strings.HasPrefix(key, "#") {
			settings.set(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
	return settings
}

// GetGoSetting returns a setting as the go command reads it: from the environment, or else from `go env -w`.
func GetGoSetting(name string) string {
	return cmp.Or(os.Getenv(name), readGoSettings(os.LookupEnv)[name])
}
