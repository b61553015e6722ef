package model

import (
	"cmp"
	"context"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// Model describes a model's limits and prices at one host.
type Model struct {
	Provider, ID string
	// ContextWindow is in tokens. It is an estimate if neither the catalog nor the server gives it.
	ContextWindow int64
	// MaxOutput is the output limit of a call that sets none.
	MaxOutput int64
	pricing

	// vendor is empty if neither the id nor the host identifies it.
	vendor   catalog.Vendor
	thinking catalog.ThinkingStyle
	// hasServerWindow is true if ContextWindow is a setting of the server, and may be small.
	hasServerWindow bool
	// mayDropInput is true if the server may truncate a long conversation instead of rejecting it.
	mayDropInput bool
}

// Name returns the model's name in the form that ResolveModel accepts.
func (m Model) Name() string { return m.Provider + "/" + m.ID }

const (
	// defaultOutputLimit suffices for any single turn, and reserves a quarter of what the largest models allow.
	defaultOutputLimit = 32_000
	// The limits that are assumed for an unlisted model of a known vendor, and for any other.
	vendorContextWindow  = 200_000
	unknownContextWindow = 128_000
	unknownOutputLimit   = 8192
)

// describeModel combines what is known about the model id. In order of precedence, the sources are this process's models
// file, the mission's, the server, the built-in table, and the vendor's highest prices. It does no I/O.
func (h *host) describeModel(ctx context.Context, id string) Model {
	override := h.findOverride(ctx, id)
	catalogID := cmp.Or(override.SameAs, id)
	builtin, _ := catalog.FindBuiltin(catalogID)
	served := h.getModelState(id).getServerFacts()
	m := Model{Provider: h.provider, ID: id, vendor: cmp.Or(catalog.DetectVendor(catalogID), h.platform.vendor)}
	entry := override.FillFrom(served.Entry).FillFrom(builtin)
	if served.mayDropInput && override.ContextWindow != 0 { // the server truncates at its own window, whatever the file says
		entry.ContextWindow = min(override.ContextWindow, cmp.Or(served.ContextWindow, override.ContextWindow))
	}
	m.hasServerWindow = m.vendor == "" && (entry.ContextWindow != 0 || served.mayDropInput)
	m.mayDropInput = served.mayDropInput || m.hasServerWindow && served.ContextWindow == 0

	entry = entry.FillFrom(m.getAssumedLimits())
	if served.mayDropInput && served.ContextWindow == 0 && override.ContextWindow == 0 {
		entry.ContextWindow = ollamaDefaultWindow
	}
	m.ContextWindow = entry.ContextWindow
	m.MaxOutput = min(entry.MaxOutput, defaultOutputLimit, entry.ContextWindow/4)
	m.thinking = entry.Thinking
	m.pricing = h.buildPricing(m, entry, override.Price != nil)
	return m
}

func (h *host) findOverride(ctx context.Context, id string) catalog.Entry {
	own, _ := h.overrides.Find(h.provider, id)
	submitted, _ := job.GetAssignment(ctx).Models.Find(h.provider, id)
	return own.FillFrom(submitted)
}

// getAssumedLimits returns the limits and the thinking style of an unlisted model of m's vendor.
func (m Model) getAssumedLimits() catalog.Entry {
	switch m.vendor {
	case "":
		return catalog.Entry{ContextWindow: unknownContextWindow, MaxOutput: unknownOutputLimit, Thinking: catalog.Fixed}
	case catalog.Anthropic:
		return catalog.Entry{ContextWindow: vendorContextWindow, MaxOutput: defaultOutputLimit, Thinking: catalog.Adaptive}
	}
	return catalog.Entry{ContextWindow: vendorContextWindow, MaxOutput: defaultOutputLimit, Thinking: catalog.Effort}
}

// getInputLimit returns how many input tokens a conversation should stay within. It avoids the long-context price.
func (m Model) getInputLimit() int64 {
	limit := m.ContextWindow - m.MaxOutput
	if tier := m.prices.LongContext; tier != nil {
		return min(limit, tier.Above)
	}
	return limit
}
