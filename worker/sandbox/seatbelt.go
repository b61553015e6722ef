package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// seatbeltBase denies all files, other processes, and the ways to have another program act for a command: Apple events,
// opening applications and launchd jobs. The root directory must be readable for any program to start.
const seatbeltBase = `(version 1)
(allow default)
(deny file-read-data file-write* appleevent-send lsopen job-creation network-outbound)
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(allow file-read-data (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read-data file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

const (
	seatbeltOpenNetwork = `(allow network-outbound (remote ip "*:*") (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
`
	// macOS has no private loopback. A job may use the ports that had no listener when it started, and no resolver.
	seatbeltClosedNetwork = `(allow network-outbound (remote tcp "localhost:*"))
(deny network-inbound (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))
`
)

// seatbeltRules take the number of the parameter that holds the path.
var seatbeltRules = map[supervisor.Access]string{
	hidden:   `(deny file-read-data file-write* (subpath (param "P%[1]d")))`,
	readable: `(allow file-read-data (subpath (param "P%[1]d")))`,
	writable: `(allow file-read-data file-write* (subpath (param "P%[1]d")))
(allow network-outbound (remote unix-socket (subpath (param "P%[1]d"))))`,
}

// formatSeatbeltArgs returns the arguments that start a command through sandbox-exec. The profile has not been tried on a
// Mac; the self-test decides there. Paths are parameters, so that none can be read as part of the profile.
func formatSeatbeltArgs(rules []supervisor.Rule, openNetwork bool, deniedPorts []int) []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if openNetwork {
		profile.WriteString(seatbeltOpenNetwork)
	} else {
		profile.WriteString(seatbeltClosedNetwork)
	}
	for _, port := range deniedPorts {
		fmt.Fprintf(&profile, "(deny network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	// In a profile the last match wins, so deeper paths come later.
	rules = slices.SortedFunc(slices.Values(rules), func(a, b supervisor.Rule) int {
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Access, b.Access))
	})
	args := []string{"/usr/bin/sandbox-exec"}
	for i, rule := range rules {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, rule.Path))
		fmt.Fprintf(&profile, seatbeltRules[rule.Access]+"\n", i)
	}
	return append(args, "-p", profile.String())
}
