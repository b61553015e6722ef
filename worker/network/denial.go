package network

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/registry"
)

// maxDenials bounds the memory that a job which tries many hosts can take.
const maxDenials = 100

// denialLog holds the first sentence for each key. It is safe for concurrent use.
type denialLog struct {
	mutex     sync.Mutex
	keys      []string
	sentences []string
}

func (l *denialLog) addDenial(key, sentence string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.keys) < maxDenials && !slices.Contains(l.keys, key) {
		l.keys = append(l.keys, key)
		l.sentences = append(l.sentences, sentence)
	}
}

func (l *denialLog) listDenials() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.sentences)
}

// describeDenial returns a one-line sentence that names target and the entry that allows it. addresses is empty if the
// name was not resolved. lookupErrors are the failures of the sources that might have allowed target.
func describeDenial(target endpoint.Endpoint, addresses []netip.Addr, limit allowlist.List, lookupErrors []error) string {
	entry := target.FormatAllowlistEntry()
	cause := ""
	switch scope := endpoint.ScopeOf(addresses...); {
	case areLocalhost(addresses):
		cause = ", which resolves to the worker's loopback"
		entry = endpoint.Endpoint{Host: allowlist.Localhost, Port: target.Port}.FormatAllowlistEntry()
	case scope == endpoint.Local:
		cause = ", which resolves to a loopback or link-local address"
		entry = allowlist.Open
	case scope == endpoint.Private:
		cause = ", which resolves to a private address"
	}
	sentence := fmt.Sprintf("Muster's sandbox refused a connection to %s%s: to allow it, add %q to the mission's network key", target.FormatAllowlistEntry(), cause, entry)
	parsed, err := allowlist.ParseEntry(entry)
	if err == nil && !limit.Covers(parsed) {
		sentence += " and to the worker's --allow-network"
	}
	if len(lookupErrors) > 0 {
		sentence += fmt.Sprintf(" (cannot %s)", strings.ReplaceAll(errors.Join(lookupErrors...).Error(), "\n", "; "))
	}
	return sentence + "."
}

func describeUnboundCredential(projectRegistry registry.Registry) string {
	return fmt.Sprintf("Muster did not send your credential for %q to %s, because only the project's %s gives that name a URL: "+
		"to allow it, give the same URL in your own settings.", projectRegistry.Name, projectRegistry.Endpoint.FormatAllowlistEntry(), projectRegistry.Source)
}
