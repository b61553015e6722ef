package agent

import "net"

// Sandbox describes how the job's commands see the worker. The zero value means that commands are not confined.
type Sandbox struct {
	// VisiblePaths maps the worker's paths of the job's directories to those that commands see, where the two differ.
	VisiblePaths map[string]string
	// Listen listens on a free port of the job's loopback.
	Listen func() (net.Listener, error)
	// InstalledFiles is a directory with what setup installed, laid out as the checkout. Parts of it are mounted for
	// commands, and so are missing from the workspace as the worker sees it.
	InstalledFiles string
}

func (s Sandbox) getVisiblePath(path string) string {
	if visible, differs := s.VisiblePaths[path]; differs {
		return visible
	}
	return path
}

func (s Sandbox) openListener() (net.Listener, error) {
	if s.Listen == nil {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return s.Listen()
}
