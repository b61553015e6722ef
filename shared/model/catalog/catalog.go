// Package catalog lists the prices and limits of models: a built-in table, and the user's file that overrides it.
package catalog

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Date is the day on which the built-in table was last compared with its sources.
var Date = time.Date(2027, time.January, 9, 0, 0, 0, 0, time.UTC)

// Vendor is the company that makes a model and sets its list price.
type Vendor string

// The vendors in the built-in table.
const (
	Anthropic Vendor = "anthropic"
	OpenAI    Vendor = "openai"
	Google    Vendor = "google"
)

// ThinkingStyle is how a request sets a model's thinking level.
type ThinkingStyle string

// The thinking styles.
const (
	// Adaptive is Anthropic's adaptive thinking, with an effort level.
	Adaptive ThinkingStyle = "adaptive"
	// Budget is Anthropic's earlier thinking, with a token budget.
	Budget ThinkingStyle = "budget"
	// Effort is the reasoning effort of the OpenAI formats.
	Effort ThinkingStyle = "effort"
	// Fixed means that the model reasons, and that requests set no level.
	Fixed ThinkingStyle = "fixed"
	// None means that the model does not reason.
	None ThinkingStyle = "none"
)

// Entry describes one model. A zero field is unknown.
type Entry struct {
	// SameAs names the built-in model that supplies the fields that are not set, as for a deployment name.
	SameAs string `yaml:"same_as" json:"same_as,omitempty"`
	// ContextWindow and MaxOutput are in tokens.
	ContextWindow int64         `yaml:"context_window" json:"context_window,omitempty"`
	MaxOutput     int64         `yaml:"max_output" json:"max_output,omitempty"`
	Thinking      ThinkingStyle `yaml:"thinking" json:"thinking,omitempty"`
	Price         *Price        `yaml:"price" json:"price,omitempty"`
	LongContext   *Tier         `yaml:"long_context" json:"long_context,omitempty"`
	// IsLegacy excludes a superseded model from its vendor's highest price.
	IsLegacy bool `yaml:"legacy" json:"-"`
}

// Table maps PROVIDER/MODEL to an entry. In the built-in table, PROVIDER is the vendor.
type Table map[string]Entry

//go:embed models.yaml
var builtinFile []byte

var loadBuiltin = sync.OnceValue(func() Table {
	table, err := decodeTable(builtinFile)
	if err != nil {
		panic("catalog: models.yaml: " + err.Error())
	}
	return table
})

var (
	// Bedrock writes global.anthropic.ID-v1:0, Vertex ID@DATE, and routers VENDOR/ID.
	platformAffixPattern = regexp.MustCompile(`^(.*/)?(([a-z-]+\.)?(anthropic|openai)\.)?|(-v\d+(:\d+)?|@\w+|\[1m\])$`)
	dateSuffixPattern    = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)
	openAIIDPattern      = regexp.MustCompile(`^(gpt-\d|o\d(-|$)|chatgpt-|codex-)`)
)

// listAliases returns the ids under which the model id may be listed, most specific first.
func listAliases(id string) []string {
	plainID := platformAffixPattern.ReplaceAllString(strings.ToLower(id), "")
	if strings.HasPrefix(plainID, "claude-") {
		plainID = strings.ReplaceAll(plainID, ".", "-") // OpenRouter writes claude-sonnet-5.6
	}
	return []string{id, plainID, dateSuffixPattern.ReplaceAllString(plainID, "")}
}

// DetectVendor returns the vendor whose naming scheme id follows, or "".
func DetectVendor(id string) Vendor {
	switch plainID := listAliases(id)[1]; {
	case strings.HasPrefix(plainID, "claude-"):
		return Anthropic
	case strings.HasPrefix(plainID, "gemini-"):
		return Google
	case openAIIDPattern.MatchString(plainID):
		return OpenAI
	}
	return ""
}

// Find returns the entry for the model id at provider. An entry for a pinned version precedes that of its alias.
func (t Table) Find(provider, id string) (Entry, bool) {
	for _, alias := range listAliases(id) {
		if entry, found := t[provider+"/"+alias]; found {
			return entry, true
		}
	}
	return Entry{}, false
}

// FindBuiltin returns the built-in entry for the model id, whichever provider serves it.
func FindBuiltin(id string) (Entry, bool) {
	return loadBuiltin().Find(string(DetectVendor(id)), id)
}

// FindHighestPrices returns an entry with the highest price that vendor charges for each kind of token.
func FindHighestPrices(vendor Vendor) Entry {
	var models []Entry
	for name, entry := range loadBuiltin() {
		if strings.HasPrefix(name, string(vendor)+"/") && !entry.IsLegacy {
			models = append(models, entry)
		}
	}
	var highest Price
	for _, entry := range models {
		highest = highest.raiseTo(*entry.Price)
	}
	result := Entry{Price: &highest}
	for _, entry := range models {
		tier := entry.LongContext
		if tier == nil || highest.raiseTo(tier.Price) == highest {
			continue
		}
		if result.LongContext == nil {
			result.LongContext = &Tier{Above: tier.Above, Price: highest}
		}
		result.LongContext.Above = min(result.LongContext.Above, tier.Above)
		result.LongContext.Price = result.LongContext.Price.raiseTo(tier.Price)
	}
	return result
}

// ListNames returns the names in t, sorted.
func (t Table) ListNames() []string { return slices.Sorted(maps.Keys(t)) }
