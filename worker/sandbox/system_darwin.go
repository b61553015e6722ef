package sandbox

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

var automaticModes = []Mode{ModeSeatbelt}

// listListeningPorts returns the worker's TCP ports that have a listener.
func listListeningPorts() ([]int, error) {
	output, err := exec.Command("/usr/sbin/netstat", "-an", "-p", "tcp").Output()
	if err != nil {
		return nil, fmt.Errorf("list the listening ports: %w", err)
	}
	var ports []int
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[5] == "LISTEN" {
			address := fields[3]
			if port, err := strconv.Atoi(address[strings.LastIndexByte(address, '.')+1:]); err == nil {
				ports = append(ports, port)
			}
		}
	}
	return ports, nil
}
