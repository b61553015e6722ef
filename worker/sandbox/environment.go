package sandbox

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
)

var (
	plainVariables = strings.Fields(`USER LOGNAME TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY
		LC_NUMERIC LC_TIME GOTOOLCHAIN RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION DEVELOPER_DIR SDKROOT`)

	// droppedGoSettings name the user's directories, programs that hold credentials, and addresses.
	droppedGoSettings = strings.Fields("GOPATH GOMODCACHE GOCACHE GOCACHEPROG GOBIN GOTMPDIR GOAUTH GOPROXY GOSUMDB")

	// nonInteractiveVariables keeps programs from waiting for a person, and lets git commit.
	nonInteractiveVariables = variables{
		"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0",
		"DEBIAN_FRONTEND": "noninteractive", "PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
		"npm_config_update_notifier": "false", "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
		"GIT_AUTHOR_NAME": "Muster", "GIT_AUTHOR_EMAIL": "muster@localhost",
		"GIT_COMMITTER_NAME": "Muster", "GIT_COMMITTER_EMAIL": "muster@localhost",
	}
)

type variables map[string]string

// set ignores an empty value.
func (v variables) set(name, value string) {
	if value != "" {
		v[name] = value
	}
}

// BuildEnvironment returns a job's environment as sorted NAME=value entries. Of the worker's own variables it holds only
// what toolchains need, and what passed names.
//
// additions are NAME=value entries. One whose name ends in _OPTS is appended to an earlier one; others replace it. passed
// is the mission's env, which replaces all else: NAME passes the worker's variable on, and NAME=value sets one.
func BuildEnvironment(paths Paths, additions, passed []string) []string {
	env := inheritVariables(os.LookupEnv)
	maps.Copy(env, nonInteractiveVariables)
	// Python trusts its bytecode for a file of the same size and second, and a reset is quicker than that.
	env["PYTHONDONTWRITEBYTECODE"] = "1"
	env["HOME"] = paths.Home
	env["TMPDIR"] = paths.Temp
	for _, entry := range additions {
		name, value, _ := strings.Cut(entry, "=")
		env.setOrAppend(name, value)
	}
	for _, entry := range passed {
		name, value, isSet := strings.Cut(entry, "=")
		if !isSet {
			value, isSet = os.LookupEnv(name)
		}
		if isSet {
			env.setOrAppend(name, value)
		}
	}
	entries := make([]string, 0, len(env))
	for name, value := range env {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// setOrAppend appends to a variable that holds options, such as MAVEN_OPTS, since the earlier ones locate the caches and
// the proxy. It replaces any other.
func (v variables) setOrAppend(name, value string) {
	if strings.HasSuffix(name, "_OPTS") {
		value = strings.TrimSpace(v[name] + " " + value)
	}
	v[name] = value
}

// inheritVariables returns the user's settings that hold no credentials.
func inheritVariables(lookup lookupFunc) variables {
	env := readGoSettings(lookup)
	for _, name := range droppedGoSettings {
		delete(env, name)
	}
	for _, name := range plainVariables {
		env.set(name, lookup.get(name))
	}
	for _, manager := range toolchainManagers {
		env.set(manager.variable, lookup.findDirectory(manager.variable, manager.defaultDirectory))
	}
	env.set("PYTHONUSERBASE", lookup.findDirectory("PYTHONUSERBASE", ".local"))
	env["PATH"] = cmp.Or(lookup.get("PATH"), "/usr/local/bin:/usr/bin:/bin")
	// Go makes its module cache read-only, and rm -r then fails on the state directory.
	env["GOFLAGS"] = strings.TrimSpace("-modcacherw " + env["GOFLAGS"])
	return env
}

// removeOverridden keeps the last entry for each name.
func removeOverridden(entries []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, entry := range slices.Backward(entries) {
		name, _, _ := strings.Cut(entry, "=")
		if !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
