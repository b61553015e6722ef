package modelserver

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Prompt caching, after platform.claude.com/docs/en/build-with-claude/prompt-caching and
// developers.openai.com/api/docs/guides/prompt-caching.
//
// A request reads the entries that exist when it arrives, and writes its own when its response begins, which is when
// the script returns. So concurrent requests each pay for the same prefix. An entry belongs to one model, thinking
// setting and prompt_cache_key, and a read renews it.

// cacheRules describes how a model caches prompts.
type cacheRules struct {
	// minTokens is the length of the shortest prefix that is cached.
	minTokens int64
	// ttl is the lifetime of an entry whose breakpoint sets none.
	ttl time.Duration
	// lookback is how many positions, up to and including a breakpoint, are searched for an entry. 0 means all.
	lookback int
	// hasImplicitBreakpoint is true if the last block is always a breakpoint.
	hasImplicitBreakpoint bool
	// isAutomatic is true if every prefix is cached at no charge, and read in multiples of automaticIncrement.
	isAutomatic bool
}

const automaticIncrement = 128

var (
	openAIBreakpointModels = regexp.MustCompile(`gpt-(5\.[6-9]|[6-9])`)
	anthropicMinTokens     = map[*regexp.Regexp]int64{
		regexp.MustCompile(`haiku-4.5|opus-4.[56]`):                     4096,
		regexp.MustCompile(`opus-4.7|haiku-3|3.5-haiku`):                2048,
		regexp.MustCompile(`(haiku|opus|fable)-5|sonnet-5.[5-9](\D|$)`): 512,
	}
)

func (c *conversation) getCacheRules() cacheRules {
	switch {
	case c.Format == Messages || strings.Contains(c.Model, "claude"):
		rules := cacheRules{minTokens: 1024, ttl: 5 * time.Minute, lookback: 20}
		for pattern, minTokens := range anthropicMinTokens {
			if pattern.MatchString(c.Model) {
				rules.minTokens = minTokens
			}
		}
		return rules
	case openAIBreakpointModels.MatchString(c.Model):
		return cacheRules{minTokens: 1024, ttl: 30 * time.Minute, hasImplicitBreakpoint: true}
	}
	return cacheRules{minTokens: 1024, ttl: 5 * time.Minute, isAutomatic: true}
}

// The kinds of block of which a consecutive run is one lookback position.
const (
	callBlock   = "tool_use"
	resultBlock = "tool_result"
)

// promptBlock is the end of a prefix. Its hash and tokens cover all blocks up to and including it.
type promptBlock struct {
	kind, hash   string
	tokens       int64
	position     int
	isBreakpoint bool
	// ttl is zero unless the breakpoint sets a lifetime.
	ttl time.Duration
}

func (c *conversation) getLastBlock() promptBlock {
	if len(c.blocks) == 0 {
		return promptBlock{}
	}
	return c.blocks[len(c.blocks)-1]
}

func (c *conversation) addBlock(kind, text string) {
	last := c.getLastBlock()
	block := promptBlock{kind: kind, hash: hashText(last.hash + kind + text), tokens: last.tokens + countTokens(text), position: last.position}
	if kind != last.kind || kind != callBlock && kind != resultBlock {
		block.position++
	}
	c.blocks = append(c.blocks, block)
}

// markBreakpoints makes the last block a breakpoint if content, a JSON object or an array of them, has a cache marker.
func (c *conversation) markBreakpoints(content gjson.Result) {
	for _, part := range content.Array() {
		marker := part.Get("[cache_control,prompt_cache_breakpoint]|0")
		if !marker.IsObject() || len(c.blocks) == 0 {
			continue
		}
		c.breakpointCount++
		last := &c.blocks[len(c.blocks)-1]
		last.isBreakpoint = true
		last.ttl, _ = time.ParseDuration(marker.Get("ttl").Str) // zero without a ttl
	}
}

// listBreakpoints returns the blocks at which the request writes an entry.
func (c *conversation) listBreakpoints(rules cacheRules) (breakpoints []promptBlock) {
	for i, block := range c.blocks {
		isImplicit := rules.isAutomatic || rules.hasImplicitBreakpoint && i == len(c.blocks)-1
		if (block.isBreakpoint || isImplicit) && block.tokens >= rules.minTokens {
			breakpoints = append(breakpoints, block)
		}
	}
	return breakpoints
}

// promptCache holds the cached prefixes. The zero value is empty.
type promptCache struct {
	mu sync.Mutex
	// entries is keyed by a conversation's cacheScope and a block's hash.
	entries map[string]*cacheEntry
}

type cacheEntry struct {
	usedAt time.Time
	ttl    time.Duration
}

// readPrefix returns the length in tokens of the longest cached prefix that c finds.
func (cache *promptCache) readPrefix(c *conversation) (tokens int64) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	rules := c.getCacheRules()
	breakpoints := c.listBreakpoints(rules)
	for _, block := range c.blocks {
		for len(breakpoints) > 0 && breakpoints[0].tokens < block.tokens {
			breakpoints = breakpoints[1:]
		}
		entry := cache.entries[c.cacheScope+block.hash]
		isSearched := len(breakpoints) > 0 && (rules.lookback == 0 || breakpoints[0].position-block.position < rules.lookback)
		if isSearched && entry != nil && time.Since(entry.usedAt) < entry.ttl {
			entry.usedAt = time.Now()
			tokens = block.tokens
		}
	}
	if rules.isAutomatic {
		tokens -= tokens % automaticIncrement
	}
	return tokens
}

// writePrefixes stores the prefixes of c, and returns the bill for its input.
func (cache *promptCache) writePrefixes(c *conversation) Bill {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.entries == nil {
		cache.entries = map[string]*cacheEntry{}
	}
	rules := c.getCacheRules()
	bill := Bill{CacheRead: c.cachedTokens}
	for _, block := range c.listBreakpoints(rules) {
		cache.entries[c.cacheScope+block.hash] = &cacheEntry{usedAt: time.Now(), ttl: max(block.ttl, rules.ttl)}
		if !rules.isAutomatic {
			bill.CacheWrite = max(block.tokens-bill.CacheRead, 0)
		}
	}
	bill.Input = c.getLastBlock().tokens - bill.CacheRead - bill.CacheWrite
	return bill
}
