package bus

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func openTestBus(t *testing.T) *Bus {
	t.Helper()
	b, err := OpenEmbedded(t.Context(), t.TempDir())
	requireNoError(t, err)
	t.Cleanup(b.Close)
	requireNoError(t, b.CreateStreams(t.Context()))
	return b
}

// waitForOffers waits until the work queue holds a number of messages.
func waitForOffers(t *testing.T, b *Bus, expected uint64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		stream, err := b.js.Stream(t.Context(), b.newQueueConfig().Name)
		if err == nil && stream.CachedInfo().State.Msgs == expected {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the work queue never holds %d messages (%v)", expected, err)
		}
	}
}

func TestQueueGivesGatesFirstAndThenEachPriority(t *testing.T) {
	b := openTestBus(t)
	offers := []job.Offer{
		{WorkerClass: job.CommandClass, Priority: spec.Background}, {WorkerClass: job.CommandClass}, {WorkerClass: "other", Priority: spec.Critical},
		{WorkerClass: job.CommandClass, Priority: spec.High}, {WorkerClass: job.GateClass, Priority: spec.Critical},
	}
	for range 2 { // an offer that is repeated replaces itself
		for i, offer := range offers {
			offer.Mission = "m"
			offer.Number = i
			offer.TTL = time.Hour
			requireNoError(t, b.PublishOffer(offer))
		}
	}
	if _, err := b.js.Publish(t.Context(), jobsPrefix+b.Pool+".other.0.m.9", nil); err != nil { // so all of them are stored
		t.Fatal(err)
	}
	waitForOffers(t, b, uint64(len(offers))+1)
	q, err := b.OpenQueue(t.Context(), []job.WorkerClass{job.CommandClass, job.GateClass})
	requireNoError(t, err)
	defer q.Close()
	q.rescanSubjects(t.Context())
	var order []int
	for d := q.Next(t.Context(), OfferFilter{Gates: true, Tasks: true}); d != nil; d = q.Next(t.Context(), OfferFilter{Gates: true, Tasks: true}) {
		order = append(order, d.Number)
		d.Ack()
	}
	if expected := []int{4, 3, 1, 0}; !slices.Equal(order, expected) {
		t.Errorf("the order is %v, expected %v", order, expected)
	}
}

func TestOfferLeavesTheQueueAtItsTTL(t *testing.T) {
	b := openTestBus(t)
	for i, ttl := range []time.Duration{2 * time.Second, time.Hour} {
		requireNoError(t, b.PublishOffer(job.Offer{Mission: "m", WorkerClass: job.CommandClass, Number: i, TTL: ttl}))
	}
	waitForOffers(t, b, 2)
	waitForOffers(t, b, 1)
}

func TestLogFencesAStaleWriterAndTakesRecordsOfAnySize(t *testing.T) {
	b := openTestBus(t)
	large := make([]byte, 3<<20)
	_, _ = rand.Read(large)
	first, err := b.Append(t.Context(), "m", 0, []byte("small"), []byte("{}"))
	requireNoError(t, err)
	last, err := b.Append(t.Context(), "m", first, large, []byte("{}"))
	requireNoError(t, err)
	if _, err := b.Append(t.Context(), "m", first, []byte("stale"), []byte("{}")); !errors.Is(err, ErrConflict) {
		t.Errorf("a stale write returned %v, expected ErrConflict", err)
	}
	var read [][]byte
	err = b.ReadLog(t.Context(), "m", 0, func(position Position, record []byte) (bool, error) {
		read = append(read, record)
		return position == last, nil
	})
	if err != nil || !slices.EqualFunc(read, [][]byte{[]byte("small"), large}, bytes.Equal) {
		t.Errorf("read %d records, with %v", len(read), err)
	}
}

func TestProcessOfAnotherProtocolIsRefused(t *testing.T) {
	b := openTestBus(t)
	stop, err := b.Serve(t.Context(), OwnerAddress("m"), Routes{})
	requireNoError(t, err)
	defer stop()
	msg, err := b.encodeMessage(t.Context(), string(OwnerAddress("m"))+"."+string(pingMethod), job.Empty{})
	requireNoError(t, err)
	msg.Header.Set(protocolHeader, "0")
	reply, err := b.conn.RequestMsgWithContext(t.Context(), msg)
	requireNoError(t, err)
	if err := decodeError(reply.Header.Get(errorHeader), string(reply.Data)); !errors.Is(err, ErrIncompatible) || !strings.Contains(err.Error(), `version "0"`) {
		t.Errorf("the reply decodes to %v, expected ErrIncompatible", err)
	}
}
