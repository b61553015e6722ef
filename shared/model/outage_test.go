package model

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

// forEachFormatWithFakeClock runs test for each format in a synctest bubble.
func forEachFormatWithFakeClock(t *testing.T, test func(*testing.T, ms.Format)) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		synctest.Test(t, func(t *testing.T) { test(t, format) })
	})
}

// newOutageScript returns a script that replies with failure for duration, and counts those replies in count.
func newOutageScript(duration time.Duration, failure ms.Reply, count *atomic.Int64) func(ms.Request) ms.Reply {
	end := time.Now().Add(duration)
	return func(ms.Request) ms.Reply {
		time.Sleep(20 * time.Millisecond)
		if time.Now().Before(end) {
			count.Add(1)
			return failure
		}
		return ms.ReplyText("Back.")
	}
}

// newProviderFleet returns size Providers that report outages to each other.
func newProviderFleet(s *ms.Server, size int) (all []*Providers) {
	for range size {
		p := newInMemoryProviders(s)
		all = append(all, p)
		p.OnOutage(func(o job.ModelOutage) {
			for _, other := range all {
				other.RecordOutage(o)
			}
		})
	}
	return all
}

func TestShortOutageFailsNoCallAndCausesFewRequests(t *testing.T) {
	forEachFormatWithFakeClock(t, func(t *testing.T, format ms.Format) {
		failures := []ms.Reply{{Status: 529}, {Status: 500}, {Status: 429, RetryAfter: time.Second}, {Status: 529, ErrorInStream: true}}
		for _, failure := range failures {
			for _, processes := range []int{1, 3} {
				var requestCount, spent atomic.Int64
				server := newInMemoryHarness(t, newOutageScript(20*time.Second, failure, &requestCount)).Server
				workers := newProviderFleet(server, processes)
				var callers sync.WaitGroup
				for i := range 8 {
					callers.Go(func() {
						h := testHarness{server, newFakeAccount(t), workers[i%processes]}
						if reply, err := h.sendChat(format); err != nil || reply.Text != "Back." || len(h.waitReasons) == 0 || h.unknownUsageCount > 0 {
							t.Errorf("%+v: got %+v, %v, after waits %q and %d unknown calls", failure, reply, err, h.waitReasons, h.unknownUsageCount)
						}
						spent.Add(h.spent.Tokens)
					})
				}
				callers.Wait()
				if requestCount.Load() > 30 || spent.Load() != server.Bill().Total() {
					t.Errorf("%+v, %d processes: sent %d requests; spent %d of a bill of %d", failure, processes, requestCount.Load(), spent.Load(), server.Bill().Total())
				}
			}
		}
	})
}

func TestTransportHidesFailuresBeforeTheFirstEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newInMemoryHarness(t, newReplySequence(ms.Reply{Status: 503}, ms.Reply{Status: 429}))
		scripted := h.providers.httpTransport
		opened := false
		h.providers.httpTransport = roundTripFunc(func(req *http.Request) (*http.Response, error) {
			if opened {
				return scripted.RoundTrip(req)
			}
			opened = true
			return newFixedResponseHarness(t, "text/event-stream", "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n").providers.httpTransport.RoundTrip(req)
		})
		if _, err := h.postRelayed(ms.Messages, buildRequestBody(ms.Messages, `"stream":true`)); err != nil || len(h.calls) != 4 {
			t.Errorf("got %v after %d tries", err, len(h.calls))
		}
		h.checkBill(ms.Messages)
	})
}

func TestRetryAfterIsHonouredAndShared(t *testing.T) {
	forEachFormatWithFakeClock(t, func(t *testing.T, format ms.Format) {
		var requestCount atomic.Int64
		h := newInMemoryHarness(t, newOutageScript(5*time.Hour, ms.Reply{Status: 429, RetryAfter: 5 * time.Hour}, &requestCount))
		workers := newProviderFleet(h.Server, 2)
		var callers sync.WaitGroup
		for _, worker := range workers {
			callers.Go(func() {
				if _, err := (testHarness{h.Server, newFakeAccount(t), worker}).sendChat(format); err != nil {
					t.Error(err)
				}
			})
			time.Sleep(time.Second)
		}
		callers.Wait()
		if requestCount.Load() != 1 {
			t.Errorf("sent %d requests during the limit, expected 1", requestCount.Load())
		}
	})
}

func TestOutageFailsAfterTheRetryTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := newInMemoryHarness(t, newOutageScript(61*time.Minute, ms.Reply{Status: 503}, new(atomic.Int64))).sendChat(ms.Chat)
		expectFailure(t, err, job.CauseOutage, "503")
		if _, err := newInMemoryHarness(t, newOutageScript(59*time.Minute, ms.Reply{Status: 503}, new(atomic.Int64))).sendChat(ms.Chat); err != nil {
			t.Error(err)
		}
	})
}

// refuseConnections makes the transport of r fail for duration.
func refuseConnections(h testHarness, duration time.Duration) {
	scripted := h.providers.httpTransport
	end := time.Now().Add(duration)
	h.providers.httpTransport = roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if time.Now().Before(end) {
			return nil, errors.New("connection refused")
		}
		return scripted.RoundTrip(req)
	})
}

func TestAddressThatNeverAnswersIsFatal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newInMemoryHarness(t, newReplySequence())
		refuseConnections(h, 45*time.Second)
		errs := make(chan error)
		for range 8 {
			go func() {
				_, err := testHarness{h.Server, newFakeAccount(t), h.providers}.sendChat(ms.Chat)
				errs <- err
			}()
		}
		for range 8 {
			expectFailure(t, <-errs, job.CauseFatal, h.URL+"/v1 has never responded; check OPENAI_BASE_URL")
		}

		// Once the host has responded, the same connection failure is an outage.
		time.Sleep(time.Minute)
		for range 2 {
			if _, err := h.sendChat(ms.Chat); err != nil {
				t.Fatal(err)
			}
			refuseConnections(h, 10*time.Minute)
		}
		h.checkBill(ms.Chat)
	})
}

func TestInterruptedStreamsAreRetriedUpToALimit(t *testing.T) {
	forEachFormatWithFakeClock(t, func(t *testing.T, format ms.Format) {
		cut := ms.Reply{Text: "Half", DropConnection: true}
		h := newInMemoryHarness(t, newReplySequence(cut, ms.Reply{Text: "Half", Status: 529, ErrorInStream: true}))
		if reply, err := h.sendChat(format); err != nil || reply.Text != "Fine." || h.unknownUsageCount != 2 {
			t.Errorf("got %+v, %v, with %d unknown calls", reply, err, h.unknownUsageCount)
		}
		_, err := newInMemoryHarness(t, newReplySequence(slices.Repeat([]ms.Reply{cut}, maxBilledFailures)...)).sendChat(format)
		expectFailure(t, err, job.CauseOutage, "was interrupted")
	})
}

func TestIdleTimeoutIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newInMemoryHarness(t, newReplySequence(ms.Reply{Text: "Half", BlockUntil: make(chan struct{}), DropConnection: true}))
		if reply, err := h.sendChat(ms.Messages); err != nil || reply.Text != "Fine." {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestFallbackAnswersOnlyDuringTheOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := time.Now().Add(time.Minute)
		h := newInMemoryHarness(t, func(req ms.Request) ms.Reply {
			if req.Format == ms.Messages && time.Now().Before(end) {
				return ms.Reply{Status: 529}
			}
			return ms.ReplyText(string(req.Format))
		})
		client := h.newClient(ms.Messages.Model(), ms.Chat.Model())
		for _, expected := range []ms.Format{ms.Chat, ms.Chat, ms.Messages} {
			if reply, err := client.Chat(t.Context(), newHelloRequest()); err != nil || reply.Text != string(expected) {
				t.Errorf("got %+v, %v; expected an answer from %s", reply, err, expected)
			}
			time.Sleep(40 * time.Second)
		}
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newInMemoryHarness(t, nil)
		h.providers.RecordOutage(job.ModelOutage{Model: ms.Chat.Model(), Until: time.Now().Add(time.Hour), Reason: "over the limit"})
		paused := job.Failf(job.CauseInterrupted, "paused")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, paused)
		defer cancel()
		_, err := h.newClient(ms.Chat.Model(), "").Chat(ctx, newHelloRequest())
		if !errors.Is(err, paused) || !slices.Equal(h.waitReasons, []string{"over the limit", ""}) || len(h.calls) > 0 {
			t.Errorf("got %v after waits %q and %d reservations", err, h.waitReasons, len(h.calls))
		}
	})
}
