package web

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/coordinator/status"
)

// stalledConnection accepts no data, so a write returns only at its deadline.
type stalledConnection struct {
	http.ResponseWriter
	deadline time.Time
}

func (c *stalledConnection) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *stalledConnection) Write([]byte) (int, error) {
	if c.deadline.IsZero() {
		select {}
	}
	time.Sleep(time.Until(c.deadline))
	return 0, errors.New("timeout")
}

func TestStreamDisconnectsStalledClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{lists: newFeedRegistry(t.Context(), func(ctx context.Context, _ string, publish func(*[]status.ListItem)) error {
			publish(&[]status.ListItem{})
			<-ctx.Done()
			return ctx.Err()
		})}
		start := time.Now()
		s.streamEvents(&stalledConnection{ResponseWriter: httptest.NewRecorder()}, httptest.NewRequest("GET", "/", nil))
		if elapsed := time.Since(start); elapsed != writeTimeout {
			t.Errorf("the stream ended after %v, expected %v", elapsed, writeTimeout)
		}
	})
}
