package embedded

import (
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const superviseInterval = 100 * time.Millisecond

// superviseInstance runs for the lifetime of instance. It stops the server when a hub needs the state
// directory, and restarts it to salvage files or to clear a write error, after which JetStream refuses every write.
func (s *Server) superviseInstance(instance *server.Server, logger *serverLogger) {
	ticker := time.NewTicker(superviseInterval)
	defer ticker.Stop()
	for range ticker.C {
		if !s.checkInstance(instance, logger) {
			return
		}
	}
}

func (s *Server) checkInstance(instance *server.Server, logger *serverLogger) (running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instance != instance {
		return false
	}
	writeFailed := logger.writeFailed.Load() || !instance.JetStreamEnabled()
	s.writeFailed.Store(writeFailed)
	switch {
	case s.hub == nil && s.HasHub():
		s.releaseDirectory() // its clients then dial the hub
	case fileExists(s.joinPath(salvageRequestFile)), writeFailed && s.probeDisk() == nil:
		s.stopInstance() // the lock is kept, and this process's reconnection starts the next instance
	case !s.endpointWritten:
		_ = s.writeEndpoint() // the disk was full, and the next tick retries
	}
	return s.instance == instance
}

// RunReleased stops the server if this process runs it, and releases the state directory to other
// processes until run returns. A hub keeps its server.
func (s *Server) RunReleased(run func()) {
	if s.hub == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.releaseDirectory()
		slog.Debug("the state directory was released", "directory", s.directory)
	}
	run()
}
