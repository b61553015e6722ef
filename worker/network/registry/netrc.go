package registry

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/git-lfs/go-netrc/netrc"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
)

// loadNetrc reads the logins of pip, uv and Go. It ignores the default entry, which names no host.
func (l *loader) loadNetrc() {
	content := l.readFile(cmp.Or(l.getenv("NETRC"), l.joinHome(".netrc")))
	parsed, err := netrc.Parse(bytes.NewReader(content))
	if err != nil {
		l.reportInvalidFile("netrc")
		return
	}
	// The library cannot list machines, so each word is tried as a machine's name.
	for word := range strings.FieldsSeq(string(content)) {
		machine := parsed.FindMachine(word, "")
		if machine == nil || machine.IsDefault() {
			continue
		}
		destination := allowlist.Entry{Host: allowlist.CanonicalHost(word)}
		withPort, err := endpoint.Parse(word)
		if err == nil {
			destination = allowlist.Entry(withPort)
		}
		header := l.newBasicHeader(unquoteString(machine.Login), unquoteString(machine.Password))
		if header != nil && !destination.IsOpen() && !destination.IsWildcard() {
			l.logins = append(l.logins, login{destination, "/", []ecosystem.Name{ecosystem.Python, ecosystem.Go}, header})
		}
	}
}
