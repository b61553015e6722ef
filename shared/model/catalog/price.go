package catalog

import "cmp"

// Price is in US dollars for a million tokens. The zero value is free.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Tier is the price of a whole call that has more than Above input tokens.
type Tier struct {
	Above int64 `yaml:"above" json:"above"`
	Price Price `yaml:"price" json:"price"`
}

// raiseTo returns the higher of p and other for each kind of token.
func (p Price) raiseTo(other Price) Price {
	return Price{max(p.Input, other.Input), max(p.Output, other.Output), max(p.CacheRead, other.CacheRead), max(p.CacheWrite, other.CacheWrite)}
}

// GetPrice returns the price of a call with inputTokens. It never falls as inputTokens grows, so the price of an upper
// bound on the input is an upper bound too.
func (e Entry) GetPrice(inputTokens int64) Price {
	if e.Price == nil || *e.Price == (Price{}) {
		return Price{}
	}
	if e.LongContext != nil && inputTokens > e.LongContext.Above {
		return e.Price.raiseTo(e.LongContext.Price)
	}
	return *e.Price
}

// FillFrom returns e with each unknown field taken from defaults.
func (e Entry) FillFrom(defaults Entry) Entry {
	return Entry{
		SameAs:        cmp.Or(e.SameAs, defaults.SameAs),
		ContextWindow: cmp.Or(e.ContextWindow, defaults.ContextWindow),
		MaxOutput:     cmp.Or(e.MaxOutput, defaults.MaxOutput),
		Thinking:      cmp.Or(e.Thinking, defaults.Thinking),
		Price:         cmp.Or(e.Price, defaults.Price),
		LongContext:   cmp.Or(e.LongContext, defaults.LongContext),
	}
}
