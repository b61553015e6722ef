package model

import (
	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// usageCounter parses a reply to determine its token usage and how it ended.
type usageCounter struct {
	format apiFormat
	// inputTokens excludes cached tokens, and cacheWriteTokens includes hourCacheWriteTokens.
	inputTokens, cacheReadTokens, cacheWriteTokens, hourCacheWriteTokens, outputTokens int64
	// isUSOnly is true if inference was confined to the US. reportedCost is a router's own figure, or zero.
	isUSOnly     bool
	reportedCost job.Nanodollars
	refusal      refusalDetector
	// hasUsage is true once the counts include the output tokens.
	hasUsage bool
	// outputStarted is true once the model has produced output, and outputFinished once it has sent a finish reason.
	outputStarted, outputFinished bool
	// hasEnded is true after a regular final event, and failed after an error event.
	hasEnded, hasFailed bool
}

// addEvent processes the data of one stream event.
func (c *usageCounter) addEvent(data string) {
	e := gjson.Parse(data)
	c.refusal.addJSON(c.format, e)
	switch e.Get("type").Str {
	case "message_start":
		c.addUsage(e.Get("message.usage"))
		c.outputTokens = 0
		c.hasUsage = false // The output count is a placeholder here.
	case "content_block_start", "response.output_item.added":
		c.outputStarted = true
	case "message_delta":
		c.addUsage(e.Get("usage"))
	case "message_stop", "response.completed", "response.incomplete":
		c.addUsage(e.Get("response.usage"))
		c.hasEnded = true
	case "error", "response.failed":
		c.addUsage(e.Get("response.usage"))
		c.hasFailed = true
	default:
		if c.format == chatFormat {
			c.addChatChunk(e, data == "[DONE]")
		}
	}
}

func (c *usageCounter) addChatChunk(e gjson.Result, isLast bool) {
	choice := e.Get("choices.0")
	c.outputFinished = c.outputFinished || choice.Get("finish_reason").Str != ""
	for key, value := range choice.Get("delta").ForEach {
		c.outputStarted = c.outputStarted || key.Str != "role" && value.String() != ""
	}
	c.addUsage(e.Get("usage"))
	c.hasEnded = isLast
	c.hasFailed = e.Get("error").Type != gjson.Null
}

// addResponse processes a reply that was not streamed.
func (c *usageCounter) addResponse(body string) {
	c.addUsage(gjson.Get(body, "usage"))
	c.refusal.addJSON(c.format, gjson.Parse(body))
	c.hasFailed = gjson.Get(body, "error").Type != gjson.Null
	c.hasEnded = !c.hasFailed
}

// addUsage processes a usage object. Its counts are cumulative, and a later object may omit some.
func (c *usageCounter) addUsage(usage gjson.Result) {
	updateMax := func(count *int64, path string) { *count = max(*count, usage.Get(path).Int()) }
	input := "input_tokens"
	output := "output_tokens"
	if c.format == chatFormat {
		input = "prompt_tokens"
		output = "completion_tokens"
	}
	updateMax(&c.outputTokens, output)
	if c.format == messagesFormat {
		updateMax(&c.inputTokens, input)
		updateMax(&c.cacheReadTokens, "cache_read_input_tokens")
		updateMax(&c.cacheWriteTokens, "cache_creation_input_tokens")
		updateMax(&c.hourCacheWriteTokens, "cache_creation.ephemeral_1h_input_tokens")
	} else if totalInput := usage.Get(input).Int(); totalInput > 0 {
		updateMax(&c.cacheReadTokens, input+"_details.cached_tokens")
		updateMax(&c.cacheWriteTokens, input+"_details.cache_write_tokens")
		c.inputTokens = max(totalInput-c.cacheReadTokens-c.cacheWriteTokens, 0)
		// Some compatible servers count reasoning only in the total.
		c.outputTokens = max(c.outputTokens, usage.Get("total_tokens").Int()-totalInput)
	}
	c.isUSOnly = c.isUSOnly || usage.Get("inference_geo").Str == "us"
	reportedCost := usage.Get("cost").Float()
	if usage.Get("is_byok").Bool() { // the upstream provider bills the user's own key
		reportedCost += usage.Get("cost_details.upstream_inference_cost").Float()
	}
	c.reportedCost = max(c.reportedCost, job.FromUSD(reportedCost))
	// A server that does not count tokens reports zeros.
	c.hasUsage = c.hasUsage || usage.Get(output).Exists() && c.inputTokens+c.cacheReadTokens+c.cacheWriteTokens > 0
}

// computeUsage returns the usage to settle. After an error that precedes any output, only the reported input is charged.
func (c *usageCounter) computeUsage(m Model) job.Usage {
	isKnown := c.hasUsage && (c.hasEnded || c.hasFailed) || c.hasFailed && !c.outputStarted
	if !isKnown {
		return job.Usage{Unknown: true}
	}
	totalInput := c.inputTokens + c.cacheReadTokens + c.cacheWriteTokens
	return job.Usage{Cost: job.Cost{Tokens: totalInput + c.outputTokens, Money: c.computeMoney(m, totalInput)}}
}

func (c *usageCounter) computeMoney(m Model, totalInput int64) job.Nanodollars {
	if m.isRouted && c.reportedCost > 0 {
		return c.reportedCost
	}
	p := m.getListPrice(totalInput)
	cost := func(tokens int64, price job.Nanodollars) job.Nanodollars { return job.Nanodollars(tokens) * price }
	listCost := cost(c.inputTokens, p.Input) + cost(c.cacheReadTokens, p.CacheRead) + cost(c.outputTokens, p.Output) +
		cost(c.cacheWriteTokens-c.hourCacheWriteTokens, p.CacheWrite) + cost(c.hourCacheWriteTokens, p.getHourCacheWritePrice())
	if c.isUSOnly {
		return regionalPercent.applyTo(listCost)
	}
	return m.billedPercent.applyTo(listCost)
}
