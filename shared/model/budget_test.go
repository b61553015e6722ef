package model

import (
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// A call reserves its input and its whole output limit, so the default budget limits how many agents run at once.
func TestDefaultBudgetCoversTheCallsOf32Agents(t *testing.T) {
	for _, key := range []string{anthropicKey, openAIKey, geminiKey} {
		p := newFakePlatform(t, replyHi, key)
		p.mustChat("auto", Request{Messages: []Message{{Role: User, Text: strings.Repeat("x", 80_000)}}})
		call := p.calls[0]
		if total := 32 * (call.Input.Money + job.Nanodollars(call.MaxOutput)*call.OutputPrice); total > job.FromUSD(spec.DefaultDollars) {
			t.Errorf("32 calls to %s with 80 kB of input reserve $%.2f", call.Model, total.USD())
		}
	}
}
