package job

// Nanodollars is an amount in billionths of a US dollar. It is an integer, so that sums are exact.
type Nanodollars int64

// FromUSD converts from US dollars.
func FromUSD(usd float64) Nanodollars { return Nanodollars(usd*1e9 + 0.5) }

// USD converts to US dollars.
func (n Nanodollars) USD() float64 { return float64(n) / 1e9 }

// Cost is an amount of tokens and money.
type Cost struct {
	Tokens int64       `json:"tokens,omitempty"`
	Money  Nanodollars `json:"nanodollars,omitempty"`
}

// Add returns c + d.
func (c Cost) Add(d Cost) Cost { return Cost{c.Tokens + d.Tokens, c.Money + d.Money} }

// Sub returns c - d.
func (c Cost) Sub(d Cost) Cost { return Cost{c.Tokens - d.Tokens, c.Money - d.Money} }

// SufficientOutputTokens is enough for nearly any reply. A call is deferred if waiting would get its limit closer to this.
const SufficientOutputTokens = 8192

// ModelCall describes a model call for which budget is reserved before it is sent.
type ModelCall struct {
	// ID is the idempotency key of the reservation.
	ID    string `json:"id"`
	Model string `json:"model"`
	// UsedFallbackModel is true if Model replaces the model that was requested.
	UsedFallbackModel bool `json:"stand_in,omitempty"`
	// Input is an upper bound of the cost of the request's input.
	Input Cost `json:"input"`
	// MaxOutput is the requested output limit in tokens, and MinOutput is the lowest acceptable one.
	MaxOutput int64 `json:"max_output"`
	MinOutput int64 `json:"min_output"`
	// OutputPrice is the price of one output token, and zero for a model with no known price.
	OutputPrice Nanodollars `json:"output_price,omitempty"`
	// UsesHighestPrice is true if the model has no known price, and is charged at the highest of its vendor.
	UsesHighestPrice bool `json:"highest_price,omitempty"`
	// IsFree is true if the model is known to cost no money, as on a local server.
	IsFree bool `json:"free,omitempty"`
}

// Usage is the actual cost of a call. It settles the call's reservation.
type Usage struct {
	CallID string `json:"call"`
	// Cost counts input, cached and output tokens, each at its own price.
	Cost Cost `json:"cost,omitzero"`
	// Unknown is true if the provider may have billed the call but reported no usage. The full reservation is then charged.
	Unknown bool `json:"unknown,omitempty"`
}
