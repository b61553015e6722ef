package modelserver

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const cacheMarker = `,"cache_control":{"type":"ephemeral"}`

// formatTextBlock returns a block of tokenCount tokens, followed by the JSON fields in marker.
func formatTextBlock(tokenCount int, marker string) string {
	return fmt.Sprintf(`{"type":"text","text":%q%s}`, strings.Repeat("word", tokenCount), marker)
}

func formatMessagesBody(model, system, user string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":9,"system":[%s],"messages":[{"role":"user","content":[%s]}]}`, model, system, user)
}

func formatResponsesBody(model, key, marker string, userTokenCount int) string {
	return fmt.Sprintf(`{"model":%q,"prompt_cache_key":%q,"input":[{"role":"developer","content":[%s]},{"role":"user","content":[%s]}]}`,
		model, key, formatTextBlock(2000, marker), formatTextBlock(userTokenCount, ""))
}

func TestSecondRequestIsBilledByTheCacheRules(t *testing.T) {
	const explicit = `,"prompt_cache_breakpoint":{"mode":"explicit"}`
	small := formatTextBlock(1, "")
	marked := func(model string) string { return formatMessagesBody(model, formatTextBlock(2000, cacheMarker), small) }
	hour := formatMessagesBody("m", formatTextBlock(2000, `,"cache_control":{"type":"ephemeral","ttl":"1h"}`), small)
	extended := func(blockCount int) string {
		return formatMessagesBody("m", formatTextBlock(2000, ""), strings.Repeat(small+",", blockCount-1)+formatTextBlock(1, cacheMarker))
	}
	for name, c := range map[string]struct {
		format        Format
		first, second string
		delay         time.Duration
		expected      Bill
	}{
		"hit":                 {Messages, marked("m"), marked("m"), 4 * time.Minute, Bill{Input: 1, CacheRead: 2000}},
		"expired":             {Messages, marked("m"), marked("m"), 5 * time.Minute, Bill{Input: 1, CacheWrite: 2000}},
		"one-hour TTL":        {Messages, hour, hour, 59 * time.Minute, Bill{Input: 1, CacheRead: 2000}},
		"other model":         {Messages, marked("m"), marked("n"), 0, Bill{Input: 1, CacheWrite: 2000}},
		"below the minimum":   {Messages, marked("claude-haiku-4-5"), marked("claude-haiku-4-5"), 0, Bill{Input: 2001}},
		"within the lookback": {Messages, marked("m"), extended(19), 0, Bill{CacheRead: 2000, CacheWrite: 19}},
		"past the lookback":   {Messages, marked("m"), extended(20), 0, Bill{CacheWrite: 2020}},
		"automatic":           {Responses, formatResponsesBody("gpt-5.5", "a", "", 1), formatResponsesBody("gpt-5.5", "a", "", 2), 0, Bill{Input: 82, CacheRead: 1920}},
		"other cache key":     {Responses, formatResponsesBody("gpt-5.5", "a", "", 1), formatResponsesBody("gpt-5.5", "b", "", 1), 0, Bill{Input: 2001}},
		"implicit breakpoint": {Responses, formatResponsesBody("gpt-5.6", "a", "", 1), formatResponsesBody("gpt-5.6", "a", "", 2), 0, Bill{CacheWrite: 2002}},
		"explicit breakpoint": {Responses, formatResponsesBody("gpt-5.6", "a", explicit, 1), formatResponsesBody("gpt-5.6", "a", explicit, 2), 29 * time.Minute, Bill{CacheRead: 2000, CacheWrite: 2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := New(t, ReplyInOrder(Reply{}))
			postRequest(s, c.format, Key, c.first)
			s.bill = Bill{}
			time.Sleep(c.delay)
			postRequest(s, c.format, Key, c.second)
			if s.Bill() != c.expected {
				t.Errorf("%s: bill %+v, expected %+v", name, s.Bill(), c.expected)
			}
		})
	}
}

func TestRequestBeforeTheFirstResponseMissesTheCache(t *testing.T) {
	body := formatMessagesBody("m", formatTextBlock(2000, cacheMarker), formatTextBlock(1, ""))
	var s *Server
	s = New(t, func(r Request) Reply {
		if r.Number == 1 {
			postRequest(s, Messages, Key, body)
		}
		return Reply{}
	})
	postRequest(s, Messages, Key, body)
	if expected := (Bill{Input: 2, CacheWrite: 4000}); s.Bill() != expected {
		t.Errorf("bill %+v, expected %+v", s.Bill(), expected)
	}
}
