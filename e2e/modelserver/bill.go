package modelserver

import (
	"cmp"
	"fmt"
	"slices"
)

// Bill counts tokens. Input excludes the tokens that were read from or written to the prompt cache.
type Bill struct {
	Input, CacheRead, CacheWrite, Output int64
}

// Total returns the sum of all token counts.
func (b Bill) Total() int64 { return b.Input + b.CacheRead + b.CacheWrite + b.Output }

// getTotalInput returns all input tokens, cached or not.
func (b Bill) getTotalInput() int64 { return b.Input + b.CacheRead + b.CacheWrite }

// Bill returns the tokens billed so far. A reply is billed before it is sent.
func (s *Server) Bill() Bill {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bill
}

func countTokens(text string) int64 { return int64(len(text)+3) / 4 }

// billedReply is a Reply that has been truncated to its request's output limit, and billed.
type billedReply struct {
	Reply
	request *conversation
	usage   Bill
	// truncated is true if the reply reached the output limit.
	truncated bool
}

func (reply billedReply) formatID(prefix string) string {
	return fmt.Sprintf("%s%06d", prefix, reply.request.Number)
}

func (s *Server) billReply(c *conversation, reply Reply) billedReply {
	billed := billedReply{Reply: reply, request: c}
	billed.Calls = slices.Clone(billed.Calls)
	for i := range billed.Calls {
		billed.Calls[i].ID = cmp.Or(billed.Calls[i].ID, fmt.Sprintf("%s_%d", billed.formatID("call_"), i))
	}
	output := cmp.Or(int64(billed.OutputTokens), countTokens(billed.Thinking+Message{Text: billed.Text, Calls: billed.Calls}.joinContent()))
	if billed.ErrorInStream && output == 0 && c.Format != Messages {
		return billed // Only Messages reports input tokens, and so bills them, before the first output.
	}
	if c.MaxOutput > 0 && output > int64(c.MaxOutput) {
		output = int64(c.MaxOutput)
		billed.truncated = true
		last := &billed.Text
		if len(billed.Calls) > 0 {
			last = &billed.Calls[len(billed.Calls)-1].Input
		}
		*last = splitInHalf(*last)[0]
	}

	billed.usage = s.cache.writePrefixes(c)
	billed.usage.Output = output
	if s.OnBill != nil {
		s.OnBill(c.Request, billed.usage)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bill = Bill{
		s.bill.Input + billed.usage.Input, s.bill.CacheRead + billed.usage.CacheRead,
		s.bill.CacheWrite + billed.usage.CacheWrite, s.bill.Output + billed.usage.Output,
	}
	return billed
}

// selectStopReason returns whichever of the wire format's three stop reasons applies to the reply.
func (reply billedReply) selectStopReason(doneReason, toolCallReason, truncatedReason string) string {
	switch {
	case reply.truncated:
		return truncatedReason
	case len(reply.Calls) > 0:
		return toolCallReason
	}
	return doneReason
}

func (reply billedReply) withUsage(o, usage jsonObject) jsonObject {
	if reply.NoUsage {
		return o
	}
	return mergeFields(o, jsonObject{"usage": usage})
}
