package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// The kernel does not say why it refused a path or an address, and a hidden file looks like a missing one. So denials are
// inferred: from the error lines of a failed command, and from what exists on the worker.
var getErrorPatterns = sync.OnceValue(func() errorPatterns {
	return errorPatterns{
		fileError:   regexp.MustCompile(`(?i)no such file|not found|not exist|nonexistent|can(not|'t) (open|find|access|stat)|ENOENT|denied|not permitted|EACCES|read-only file|EROFS`),
		writeError:  regexp.MustCompile(`(?i)permission denied|not permitted|EACCES|read-only file|EROFS`),
		refusedPort: regexp.MustCompile(`(?:127\.0\.0\.1|localhost|::1)['")\], ]*(?:[:/]|port[ =])(\d+)`),
		refusal:     regexp.MustCompile(`(?i)refused|(failed to|couldn't|could not) connect`),
		lookupError: regexp.MustCompile(`(?:ENOTFOUND|EAI_AGAIN|dial tcp: lookup|[Cc]ould not resolve host(?:name)?:?|UnknownHostException:|translate host name) "?([\w.-]+)|(?i:failure in name resolution|network is unreachable)`),
	}
})

type errorPatterns struct{ fileError, writeError, refusedPort, refusal, lookupError *regexp.Regexp }

const maxExplanations = 5

// ExplainDenials returns a sentence for each path or address in the output of a failed command that the sandbox denied.
// Each names what would allow it.
func (j *Job) ExplainDenials(output string) []string {
	if mode := j.sandbox.mode; mode == ModeOff || mode == ModeWrap {
		return nil
	}
	patterns := getErrorPatterns()
	var explanations []string
	for line := range strings.Lines(output) {
		if patterns.fileError.MatchString(line) {
			for _, word := range splitPathCandidates(line) {
				explanations = append(explanations, j.explainPath(word, patterns.writeError.MatchString(line)))
			}
		}
		if !j.grant.OpenNetwork {
			explanations = append(explanations, explainNetworkError(line))
		}
	}
	for _, address := range j.supervisor.ListDenials() {
		explanations = append(explanations, explainAddress(address))
	}
	var distinct []string
	for _, explanation := range explanations {
		if explanation != "" && len(distinct) < maxExplanations && !slices.Contains(distinct, explanation) {
			distinct = append(distinct, explanation)
		}
	}
	return distinct
}

// splitPathCandidates returns the quoted strings of a line, which may hold spaces, and its words.
func splitPathCandidates(line string) []string {
	isQuote := func(c rune) bool { return strings.ContainsRune("'\"`‘’", c) }
	isSeparator := func(c rune) bool { return isQuote(c) || strings.ContainsRune(" \t\r\n:,;()[]<>=", c) }
	words := slices.Concat(strings.FieldsFunc(line, isQuote), strings.FieldsFunc(line, isSeparator))
	return slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsAny(word, "/.") })
}

// explainPath returns "" unless the sandbox kept a command from a path.
func (j *Job) explainPath(path string, isWriteError bool) string {
	path = filepath.Clean(path)
	for _, root := range []string{j.Paths.Workspace, j.grant.Checkout} {
		if root != "" && supervisor.IsWithin(path, root) {
			path, _ = filepath.Rel(root, path) // both are absolute
		}
	}
	if !filepath.IsAbs(path) {
		return j.explainUncommittedFile(path)
	}
	resolved, err := resolveFuturePath(path)
	if err != nil || j.isOwnPath(path) || supervisor.IsWithin(resolved, "/proc") || supervisor.IsWithin(resolved, "/dev") {
		return ""
	}
	access, _ := findAccess(j.rules, resolved)
	directory := filepath.Dir(resolved)
	switch {
	case access == writable || isPrivate(j.sandbox.userPolicy.rules, resolved):
		return ""
	case isSocket(resolved):
		return explainAddress(path)
	case access == hidden && pathExists(resolved):
		return fmt.Sprintf("the sandbox hides %s: allow it with --sandbox-read or --sandbox-path", path)
	// A file that was to be created has only its directory on the worker.
	case (isWriteError && access == readable || access == hidden && !j.isOwnPath(directory)) && pathExists(directory):
		return fmt.Sprintf("the sandbox does not let commands write %s: allow it with --sandbox-path", path)
	}
	return ""
}

// isOwnPath reports whether a path exists among the job's own files, or belongs to one of its caches.
func (j *Job) isOwnPath(path string) bool {
	for visible, actual := range map[string]string{j.Paths.Home: j.grant.Home, j.Paths.Temp: j.grant.Temp, "/tmp": filepath.Join(j.grant.Scratch, "tmp")} {
		if supervisor.IsWithin(path, visible) && pathExists(actual+path[len(visible):]) && !isVisible(j.rules, path) {
			return true
		}
	}
	return slices.ContainsFunc(j.grant.Caches, func(cache supervisor.Mount) bool { return supervisor.IsWithin(path, cache.Target) })
}

func (j *Job) explainUncommittedFile(name string) string {
	isInOverlay := func(overlay supervisor.Mount) bool { return supervisor.IsWithin(name, overlay.Target) }
	if j.grant.Checkout == "" || !filepath.IsLocal(name) || slices.ContainsFunc(j.grant.Overlays, isInOverlay) ||
		!pathExists(filepath.Join(j.grant.Checkout, name)) || pathExists(filepath.Join(j.grant.Workspace, name)) {
		return ""
	}
	return fmt.Sprintf("%s is in your checkout but not in the workspace: if git ignores it, list it in `copy` or create it in `setup`", name)
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

func explainNetworkError(line string) string {
	patterns := getErrorPatterns()
	if match := patterns.lookupError.FindStringSubmatch(line); match != nil {
		return explainAddress(match[1])
	}
	match := patterns.refusedPort.FindStringSubmatch(line)
	if match == nil || !patterns.refusal.MatchString(line) {
		return ""
	}
	port, _ := strconv.Atoi(match[1])    // no listener has a port that overflows
	listening, _ := listListeningPorts() // without the list, nothing is explained
	if !slices.Contains(listening, port) {
		return ""
	}
	return explainAddress("127.0.0.1:" + match[1])
}

// explainAddress takes a host, a host and a port, or the path of a Unix socket. An empty address is an unknown host.
func explainAddress(address string) string {
	port := address[strings.LastIndexByte(address, ':')+1:]
	switch {
	case strings.HasPrefix(address, "/"):
		return fmt.Sprintf("the sandbox hides the socket %s: allow its directory with --sandbox-path", address)
	case strings.HasPrefix(address, "@"):
		return fmt.Sprintf("the sandbox hides the abstract socket %q: only --sandbox off allows it", address)
	case strings.HasPrefix(address, "127.") || strings.HasPrefix(address, "[::1]"):
		return fmt.Sprintf("the sandbox has a loopback of its own: to reach port %[1]s of the worker, add \"localhost:%[1]s\" to `network`", port)
	case address == "":
		address = "another host"
	}
	return fmt.Sprintf("the sandbox blocks direct connections to %s: list the host in `network` and use HTTPS_PROXY, or set `network: open`", address)
}
