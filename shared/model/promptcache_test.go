package model

import (
	"context"
	"strings"
	"sync"
	"testing"

	ms "github.com/muster/muster/e2e/modelserver"
)

// lockRecorder is an Account that records the keys of its prefix locks, and calls onCached for each cached prefix.
type lockRecorder struct {
	Account
	keys     []string
	onCached func()
}

func (r *lockRecorder) LockPrefix(_ context.Context, key string) func(bool) {
	r.keys = append(r.keys, key)
	return func(isCached bool) {
		if isCached {
			r.onCached()
		}
	}
}

func TestConversationsShareTheirCachedPrefix(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		release := make(chan struct{})
		h := newTestHarness(t, func(ms.Request) ms.Reply { return ms.Reply{Text: "Done.", BlockUntil: release} })
		// No reply ends until the prefix is unlocked.
		account := &lockRecorder{Account: h.fakeAccount, onCached: sync.OnceFunc(func() { close(release) })}
		client, err := h.providers.NewClient(t.Context(), format.Model(), "", account)
		if err != nil {
			t.Fatal(err)
		}
		long := strings.Repeat("word", 2048)
		for _, req := range []Request{
			{System: long, Messages: []Message{{Role: User, Text: "Task A"}}},
			{System: long, Messages: []Message{{Role: User, Text: "Task B"}}},
			{System: long, Messages: []Message{{Role: User, Text: "Task B"}, {Role: Assistant, Text: "Done."}, {Role: User, Text: "More"}}},
			{System: "Too short to cache", Messages: []Message{{Role: User, Text: long}}},
		} {
			req.Tools = newHelloRequest().Tools
			if _, err := client.Chat(t.Context(), req); err != nil {
				t.Fatal(err)
			}
		}
		if keys := account.keys; len(keys) < 2 || len(keys) > 3 || keys[len(keys)-1] != keys[len(keys)-2] {
			t.Errorf("the locked keys are %q, expected the same one for both first turns", keys)
		}
		if bill := h.Bill(); bill.CacheRead < 2*2048 {
			t.Errorf("bill %+v, expected two reads of the system prompt", bill)
		}
	})
}
