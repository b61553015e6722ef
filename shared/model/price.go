package model

import (
	"math"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// Price is the cost of one token of each kind.
type Price struct {
	Input, Output, CacheRead, CacheWrite job.Nanodollars
}

// getHourCacheWritePrice returns Anthropic's price for writing a cache entry with a one-hour TTL.
func (p Price) getHourCacheWritePrice() job.Nanodollars { return 2 * p.Input }

// getMaxInputPrice returns the highest price of an input token, if no cache entry has an extended TTL.
func (p Price) getMaxInputPrice() job.Nanodollars { return max(p.Input, p.CacheRead, p.CacheWrite) }

// percent is a multiple of the list price.
type percent int64

const (
	listPercent percent = 100
	// regionalPercent is the price of inference that is confined to one region.
	regionalPercent percent = 110
	// routedPercent is the most that OpenRouter is allowed to charge, since its upstream providers differ in price.
	routedPercent percent = 200
)

// applyTo rounds up.
func (p percent) applyTo(amount job.Nanodollars) job.Nanodollars {
	return (amount*job.Nanodollars(p) + 99) / 100
}

// pricing is what a host charges for a model.
type pricing struct {
	// prices has a nil Price if the price is unknown.
	prices catalog.Entry
	// usesHighestPrice is true if the model is not listed, so that prices are its vendor's highest.
	usesHighestPrice bool
	// billedPercent applies to every call. maxPercent also covers the surcharges that only a reply reveals.
	billedPercent, maxPercent percent
	// isRouted is true if the host selects among upstream providers, and reports each call's cost.
	isRouted bool
}

// buildPricing returns the pricing of m, which entry describes. A price from the user includes any regional surcharge.
func (h *host) buildPricing(m Model, entry catalog.Entry, isUserPrice bool) pricing {
	if h.isSubscription {
		return pricing{}
	}
	p := pricing{prices: entry, billedPercent: listPercent, maxPercent: listPercent, isRouted: h.platform == openRouter}
	vendor := m.vendor
	// The id is a gateway's alias, or a model at a router, where max_price enforces the assumed price.
	if vendor == "" && (h.provider == Anthropic || p.isRouted) {
		vendor = catalog.Anthropic
	}
	if entry.Price == nil && vendor != "" {
		p.prices = catalog.FindHighestPrices(vendor)
		p.usesHighestPrice = true
	}
	switch {
	case p.isRouted:
		p.maxPercent = routedPercent
	case h.isRegional(m.ID) && !isUserPrice:
		p.billedPercent = regionalPercent
		p.maxPercent = regionalPercent
	case h.provider == Anthropic: // a workspace can default to US-only inference
		p.maxPercent = regionalPercent
	}
	return p
}

// HasPrice reports whether calls cost a known amount of money. If not, only a budget in tokens limits them.
func (p pricing) HasPrice() bool { return p.getListPrice(0).Output > 0 }

// isFree reports whether calls are known to cost nothing.
func (p pricing) isFree() bool { return p.prices.Price != nil && !p.HasPrice() }

// getListPrice returns the price of a call with inputTokens, without surcharges.
func (p pricing) getListPrice(inputTokens int64) Price { return p.scalePrice(inputTokens, listPercent) }

// getMaxPrice returns the highest price of a call with up to inputTokens.
func (p pricing) getMaxPrice(inputTokens int64) Price { return p.scalePrice(inputTokens, p.maxPercent) }

func (p pricing) scalePrice(inputTokens int64, factor percent) Price {
	convert := func(usdPerMillion float64) job.Nanodollars {
		const roundingError = 1e-6
		return factor.applyTo(job.Nanodollars(math.Ceil(usdPerMillion*1000 - roundingError)))
	}
	price := p.prices.GetPrice(inputTokens)
	return Price{Input: convert(price.Input), Output: convert(price.Output), CacheRead: convert(price.CacheRead), CacheWrite: convert(price.CacheWrite)}
}
