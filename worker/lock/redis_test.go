package lock

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/muster/muster/e2e/redistest"
)

func TestRenewalReacquiresALeaseThatRedisLost(t *testing.T) {
	url := redistest.Start(t)
	r := openTestRedis(t, url)
	first := fixture{t, r}
	second := fixture{t, openTestRedis(t, url)}
	first.expectAcquired(newLease(1, "a"))
	if err := errors.Join(r.client.FlushAll(t.Context()).Err(), r.client.ScriptFlush(t.Context()).Err()); err != nil {
		t.Fatal(err)
	}
	first.waitForLeaseCount(0)
	first.expectAcquired(newLease(1, "a"))
	second.expectConflict(newLease(2, "a"), "a", "T1")
}

func TestKeysExpireWithTheirLastLease(t *testing.T) {
	r := openTestRedis(t, redistest.Start(t))
	f := fixture{t, r}
	f.expectAcquired(newLease(1, "a"))
	f.expectAcquired(newLease(2, "b").withTTL(time.Minute))
	for _, key := range getScopeKeys("m/r") {
		if ttl := r.client.PTTL(t.Context(), key).Val(); ttl <= time.Minute || ttl > time.Hour {
			t.Errorf("%s expires in %v", key, ttl)
		}
	}
	f.releaseLease(newLease(1))
	f.releaseLease(newLease(2))
	if keys := r.client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("%q outlive their leases", keys)
	}
}

func TestErrorsHideThePassword(t *testing.T) {
	_, address, _ := strings.Cut(redistest.Start(t), "@")
	for url, expected := range map[string]string{
		"redis://:hunter2@" + address:         address,
		"redis://:hunter2@" + address + "/db": "not valid",
		"http://:hunter2@" + address:          "not valid",
		"redis://:hunter2%@" + address:        "not valid",
		"redis://:hunter2/x@" + address:       "percent-encoded",
		"redis://:x@hunter2#x@" + address:     "percent-encoded",
	} {
		_, err := OpenRedis(t.Context(), url)
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), expected) {
			t.Errorf("OpenRedis(%q) = %v; expected an error with %q", url, err, expected)
		}
	}
}

func TestAFailingServerIsNotAHeldLease(t *testing.T) {
	server := miniredis.RunT(t)
	r := openTestRedis(t, "redis://"+server.Addr())
	server.SetError("ERR simulated failure")
	_, countErr := r.Count(t.Context())
	for _, err := range []error{r.Acquire(t.Context(), newLease(1, "a")), r.Release(t.Context(), newLease(1)), countErr} {
		if _, held := errors.AsType[*HeldError](err); held || err == nil || !strings.Contains(err.Error(), server.Addr()) {
			t.Errorf("got %v; expected an error that names the server", err)
		}
	}
}
