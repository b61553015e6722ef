package bus

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/nats-io/nats.go/jetstream"
)

// isDiskFullError reports whether err is an internal error of the embedded server while its disk is full.
func (b *Bus) isDiskFullError(err error) bool {
	apiErr, isAPIError := errors.AsType[*jetstream.APIError](err)
	return isAPIError && apiErr.Code >= http.StatusInternalServerError && b.embedded != nil && b.embedded.CheckFreeSpace() != nil
}

// GetWriteBlocker returns what this process's writes wait for, worded to follow "waits for", or nil. It sends no request.
func (b *Bus) GetWriteBlocker() error {
	server := b.embedded
	if server != nil {
		if err := server.CheckFreeSpace(); err != nil {
			return err
		}
	}
	switch {
	case server != nil && server.HasWriteFailed():
		return fmt.Errorf("the disk of %s to accept writes", server.Directory())
	case server != nil && !b.IsConnected():
		return fmt.Errorf("the muster process that serves %s, which does not answer: if it is suspended, continue it or end it", server.Directory())
	case !b.IsConnected():
		return errors.New("a NATS server: none is reachable")
	case b.stalledAppends.Load() > 0:
		return errors.New("NATS to acknowledge a write to the event log: check the disks of its servers")
	}
	return nil
}
