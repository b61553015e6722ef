package embedded

import (
	"errors"
	"io/fs"
	"os"

	"github.com/muster/muster/shared/bus/filestore"
)

const (
	// cleanStopFile is touched after the server has stopped. Blocks that are older are the server's own writes.
	cleanStopFile = "server.stopped"
	// salvageRequestFile asks the process that runs the server to restart it, and to verify every block.
	salvageRequestFile = "server.salvage"
)

// salvageStore runs before each start of the server, while the previous endpoint file still exists.
func (s *Server) salvageStore() error {
	options := filestore.Options{Crashed: fileExists(s.joinPath(endpointFile))}
	stopped, err := os.Stat(s.joinPath(cleanStopFile))
	if err == nil && !options.Crashed && !fileExists(s.joinPath(salvageRequestFile)) {
		options.ModifiedSince = stopped.ModTime()
	}
	if err := s.store.Salvage(options); err != nil {
		return err
	}
	return errors.Join(removeIfExists(s.joinPath(cleanStopFile)), removeIfExists(s.joinPath(salvageRequestFile)))
}

// RequestSalvage makes the process that runs the server restart it and salvage corrupt files. Clients then reconnect.
func (s *Server) RequestSalvage() error {
	return os.WriteFile(s.joinPath(salvageRequestFile), nil, 0o600)
}

func fileExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func removeIfExists(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
