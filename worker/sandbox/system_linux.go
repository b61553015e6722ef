package sandbox

import (
	"os"
	"strconv"
	"strings"
)

var automaticModes = []Mode{ModeNamespaces, ModeSeccomp}

// listListeningPorts returns the worker's TCP ports that have a listener.
func listListeningPorts() ([]int, error) {
	const listenState = "0A"
	var ports []int
	for _, table := range []string{"/proc/self/net/tcp", "/proc/self/net/tcp6"} {
		text, _ := os.ReadFile(table) // IPv6 may be off
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listenState {
				_, hexPort, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(hexPort, 16, 16) // the kernel wrote it
				ports = append(ports, int(port))
			}
		}
	}
	return ports, nil
}
