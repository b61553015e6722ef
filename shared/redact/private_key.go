package redact

import (
	"regexp"
	"strings"
)

// keyLinePattern matches a line between a private key's markers: base64, a header, or an empty line.
var keyLinePattern = regexp.MustCompile(`^\s*(?:([A-Za-z0-9+/=]+)|[\w-]+: .*)?\s*$`)

// PrivateKeyFilter redacts private keys in a file of which only some lines are displayed, possibly without either
// marker. It must receive every line, in order. The zero value is ready to use.
type PrivateKeyFilter struct{ insideKey bool }

// RedactLine returns line, or a placeholder if line is part of a key.
func (k *PrivateKeyFilter) RedactLine(line string) string {
	if k.insideKey {
		if match := keyLinePattern.FindStringSubmatch(line); match != nil && match[1] != "" {
			return Placeholder
		} else if match != nil {
			return line
		}
	}
	k.insideKey = strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-----BEGIN ")
	return line
}
