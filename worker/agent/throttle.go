package agent

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

// maxBufferDuration is how long a reply is buffered. A longer one streams to its program, which may have a timeout.
const maxBufferDuration = 2 * time.Minute

// throttledRelay delays each reply until the job has a permit. A program starts its commands itself, but only in
// response to a reply. The reply is buffered first, so that the call is settled and the provider does not wait.
type throttledRelay struct {
	http.RoundTripper
	session *externalSession
}

func (r throttledRelay) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.RoundTripper.RoundTrip(req)
	if err != nil || !r.session.Capacity.IsContended() {
		return resp, err
	}
	if isComplete := bufferBody(resp); !isComplete {
		return resp, nil
	}
	monitor := r.session.monitor
	monitor.updateState(func() { monitor.delayedReplyCount++ })
	defer monitor.updateState(func() { monitor.delayedReplyCount-- })
	if err := r.session.Capacity.AcquirePermit(req.Context()); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// bufferBody reads resp.Body ahead for up to maxBufferDuration, and reports whether it reached the end. The relay's
// bodies repeat their final error, so the reader still gets it.
func bufferBody(resp *http.Response) (isComplete bool) {
	var buffered bytes.Buffer
	var err error
	chunk := make([]byte, 32<<10)
	for deadline := time.Now().Add(maxBufferDuration); err == nil && time.Now().Before(deadline); {
		var length int
		length, err = resp.Body.Read(chunk)
		buffered.Write(chunk[:length])
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&buffered, resp.Body), resp.Body}
	return err == io.EOF //nolint:errorlint // Read returns it unwrapped
}
