// Package client provides the commands and queries of every front end: the CLI, the HTTP API and MCP.
//
// Queries read a mission's log and need no coordinator, except for diffs. Commands are sent to the mission's
// coordinator, and return once their events are in the log. Each command has its own request type.
package client

import (
	"errors"
	"os"
	"os/user"
	"sync/atomic"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/shared/bus"
)

// Client reads missions from the log, and sends commands to their coordinators. It is safe for concurrent use.
type Client struct {
	bus *bus.Bus
	// actor is recorded in the log as the sender of this client's commands.
	actor string
	// idleReader produced the mission that was loaded last, so that RefreshMission can continue from its position.
	idleReader atomic.Pointer[eventlog.Reader]
}

// New returns a client for the user who runs this process.
func New(b *bus.Bus) *Client {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return &Client{bus: b, actor: name + "@" + host}
}

// WithFrontEnd returns a client whose commands are logged with the name of frontEnd as well as the user.
func (c *Client) WithFrontEnd(frontEnd string) *Client {
	return &Client{bus: c.bus, actor: c.actor + " through " + frontEnd}
}

// IsUnavailable reports whether err means that the bus or a coordinator cannot be reached, so that a retry may succeed.
func IsUnavailable(err error) bool { return errors.Is(err, bus.ErrUnavailable) }
