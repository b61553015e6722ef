package agent

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/process"
)

// fixedRelay responds to every request with body.
type fixedRelay struct{ body *strings.Reader }

func (r fixedRelay) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{Body: io.NopCloser(r.body)}, nil
}

func TestProgramGetsItsReplyOnlyWithAPermit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := capacity.NewLimiter(t.Context(), capacity.Machine{CPUCount: 1, MeasureAvailableMemory: func() int64 { return 0 }})
		jobs := make([]*capacity.Job, 5)
		for i := range jobs {
			jobs[i] = limiter.AddJob(func() process.Load { return process.Load{} }, func(string, time.Time) {})
		}
		if err := jobs[0].AcquirePermit(t.Context()); err != nil {
			t.Fatal(err)
		}
		upstream := fixedRelay{strings.NewReader("reply")}
		session := &externalSession{AttemptInput: &AttemptInput{Capacity: jobs[1]}, monitor: &sessionMonitor{}}
		replies := make(chan string, 1)
		go func() {
			resp, _ := throttledRelay{upstream, session}.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil))
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			replies <- string(body)
		}()
		synctest.Wait()
		if len(replies) > 0 || upstream.body.Len() > 0 {
			t.Fatalf("%d replies were delivered and %d bytes are unread, expected the reply to be buffered", len(replies), upstream.body.Len())
		}
		jobs[0].ReleasePermit()
		if reply := <-replies; reply != "reply" {
			t.Errorf("the reply is %q", reply)
		}
	})
}
