package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
)

// scriptedTransport returns its responses in order, and then repeats the last one.
type scriptedTransport struct {
	responses    []bufferedResponse
	requestCount int
}

func (s *scriptedTransport) RoundTrip(*http.Request) (*http.Response, error) {
	r := s.responses[min(s.requestCount, len(s.responses)-1)]
	s.requestCount++
	return &http.Response{StatusCode: r.status, Header: r.header, Body: io.NopCloser(strings.NewReader(string(r.body)))}, nil
}

func newScriptedClient(t *testing.T, replies ...bufferedResponse) (get func() (int, error), s *scriptedTransport, waits *[]time.Duration) {
	s = &scriptedTransport{responses: replies}
	waits = new([]time.Duration)
	transport := newTransport(t.Logf)
	transport.next = s
	transport.sleep = func(_ context.Context, d time.Duration) error {
		*waits = append(*waits, d.Round(time.Minute))
		return nil
	}
	return func() (int, error) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "/list", nil)
		response, err := transport.RoundTrip(req)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}, s, waits
}

func TestTransportWaitsForRateLimits(t *testing.T) {
	ok := bufferedResponse{status: 200}
	secondary := bufferedResponse{status: 403, body: []byte(`{"message": "You have exceeded a secondary rate limit."}`)}
	// The server's clock differs greatly from the local one.
	exhausted := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"600"}, "Date": {"Thu, 01 Jan 1970 00:00:00 GMT"}}
	for name, c := range map[string]struct {
		replies  []bufferedResponse
		expected string
	}{
		"primary":               {[]bufferedResponse{{status: 403, header: exhausted}, ok}, "200 [10m0s]"},
		"used up by a success":  {[]bufferedResponse{{status: 200, header: exhausted}, ok}, "200 [10m0s]"},
		"secondary":             {[]bufferedResponse{secondary, secondary, {status: 429}, ok}, "200 [1m0s 2m0s 4m0s]"},
		"secondary with a time": {[]bufferedResponse{{status: 429, header: http.Header{"Retry-After": {"180"}}}, ok}, "200 [3m0s]"},
		"no limit":              {[]bufferedResponse{{status: 403, body: []byte(`{"message": "Resource not accessible"}`)}}, "403 []"},
	} {
		get, _, waits := newScriptedClient(t, c.replies...)
		_, first := get()
		status, err := get()
		if actual := fmt.Sprint(status, *waits); actual != c.expected || errors.Join(first, err) != nil {
			t.Errorf("%s: status and delays = %s (%v, %v), expected %s", name, actual, first, err, c.expected)
		}
	}
}

func TestCircuitBreakerOpensAfterConsecutiveFailures(t *testing.T) {
	get, server, _ := newScriptedClient(t, bufferedResponse{status: 502})
	for range 3 {
		if _, err := get(); !errors.As(err, new(*UnavailableError)) || server.requestCount != breakerFailureThreshold {
			t.Fatalf("error = %v after %d requests", err, server.requestCount)
		}
	}
}

func TestPaginationContinuesAfterFullPage(t *testing.T) {
	pages := slices.Collect(slices.Chunk(make([]int, pageSize+1), pageSize))
	items, err := listAllPages(func(options github.ListOptions) ([]int, *github.Response, error) {
		return pages[options.Page-1], &github.Response{}, nil
	})
	if err != nil || len(items) != pageSize+1 {
		t.Errorf("listAllPages returned %d items and %v", len(items), err)
	}
}
