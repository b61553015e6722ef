package model

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// A token represents at least one byte, so a request's size is an upper bound on its input tokens. The allowances, in
// tokens, cover what a provider adds. A request that makes the provider fetch, load or execute something is unbounded.
const (
	// preambleAllowance covers the chat template and the instructions for using tools.
	preambleAllowance = 1024
	// builtinToolAllowance covers a tool that runs on the client but is defined by the provider.
	builtinToolAllowance = 3000
	// imageAllowance exceeds the highest token count that any model bills for an image, which is that of gpt-4o-mini.
	imageAllowance = 50_000
)

var (
	unboundedFields = []string{
		"previous_response_id", "conversation", "prompt", "thread", "container", "background", "mcp_servers",
		"web_search_options", "fallbacks", "compaction", "prediction", "audio", "image", "models", "plugins",
	}
	// standardPriceValues maps each field that can multiply a call's price to the values that the reservation covers.
	standardPriceValues = map[string][]string{
		"n": {"1"}, "best_of": {"1"}, "speed": {"standard"}, "inference_geo": {"global", "us"},
		"service_tier": {"auto", "default", "flex", "standard_only"},
	}
	unboundedParts = []string{
		"file", "input_file", "container_upload", "input_audio", "audio_url", "video_url", "item_reference", "compaction_trigger",
	}
	builtinClientTool = regexp.MustCompile(`^(local_shell|apply_patch|(bash|text_editor|memory)_\d+)$`)
)

// inputEstimator accumulates an upper bound on a request's input tokens.
type inputEstimator struct {
	tokens        int64
	usesHourCache bool
}

func estimateMaxInputCost(body gjson.Result, m Model) (job.Cost, error) {
	e := &inputEstimator{tokens: int64(len(body.Raw)) + preambleAllowance}
	if err := e.addRequest(body); err != nil {
		return job.Cost{}, err
	}
	price := m.getMaxPrice(e.tokens)
	maxPrice := price.getMaxInputPrice()
	if e.usesHourCache {
		maxPrice = max(maxPrice, price.getHourCacheWritePrice())
	}
	return job.Cost{Tokens: e.tokens, Money: job.Nanodollars(e.tokens) * maxPrice}, nil
}

// jsonObject maps the keys of a JSON object to their values.
type jsonObject map[string]gjson.Result

// parseObject rejects a duplicate key, because Muster and the provider might each use a different value.
func parseObject(object gjson.Result) (f jsonObject, err error) {
	f = jsonObject{}
	if !object.IsObject() {
		return f, nil
	}
	for key, value := range object.ForEach {
		if f[key.Str].Exists() {
			return nil, fmt.Errorf("the key %q is repeated", key.Str)
		}
		f[key.Str] = value
	}
	return f, nil
}

func (object jsonObject) hasValue(key string) bool {
	return !slices.Contains([]string{"", "null", "false", "[]", `""`}, object[key].Raw)
}

func (e *inputEstimator) addRequest(body gjson.Result) error {
	f, err := parseObject(body)
	if err != nil {
		return err
	}
	for _, key := range unboundedFields {
		if f.hasValue(key) {
			return fmt.Errorf("it sets %s", key)
		}
	}
	for key, allowed := range standardPriceValues {
		if f.hasValue(key) && !slices.Contains(allowed, f[key].String()) {
			return fmt.Errorf("it sets %s to %.40q", key, f[key].String())
		}
	}
	// A JSON escape sequence could encode "compact", and no setting in this field needs one.
	if raw := f["context_management"].Raw; strings.Contains(raw, `"compact`) || strings.Contains(raw, `\`) {
		return errors.New("it asks the provider to compact the conversation")
	}
	if raw := f["prompt_cache_options"].Raw; strings.Contains(raw, "12h") || strings.Contains(raw, `\`) {
		return errors.New("it asks for OpenAI's 12h cache, whose price is not known")
	}
	e.recordCacheTTL(f)
	return errors.Join(forEachObject(f["tools"], e.addTool), forEachObject(f["system"], e.addContentPart), forEachObject(f["messages"], e.addContentPart), forEachObject(f["input"], e.addContentPart))
}

// forEachObject calls visit for value if it is an object, or for each element if it is an array.
func forEachObject(value gjson.Result, visit func(jsonObject) error) error {
	for _, item := range value.Array() {
		f, err := parseObject(item)
		if err == nil {
			err = visit(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *inputEstimator) recordCacheTTL(object jsonObject) {
	// A duplicate key or an escape sequence must not hide the more expensive one-hour TTL.
	raw := object["cache_control"].Raw
	e.usesHourCache = e.usesHourCache || strings.Contains(raw, "1h") || strings.Contains(raw, `\`)
}

func (e *inputEstimator) addTool(object jsonObject) error {
	e.recordCacheTTL(object)
	switch kind := object["type"].Str; {
	case kind == "", kind == "custom", kind == "function":
	case kind == "namespace":
		return forEachObject(object["tools"], e.addTool)
	case builtinClientTool.MatchString(kind),
		kind == "tool_search" && object["execution"].Str == "client",
		kind == "shell" && object["environment"].Get("type").Str == "local":
		e.tokens += builtinToolAllowance
	default:
		return fmt.Errorf("the tool %.40q runs at the provider", kind)
	}
	return nil
}

// addContentPart checks a message or a content part. It does not descend into tool inputs, which may contain any JSON.
func (e *inputEstimator) addContentPart(object jsonObject) error {
	e.recordCacheTTL(object)
	kind := object["type"].Str
	switch {
	case slices.Contains(unboundedParts, kind):
		return fmt.Errorf("it has %s input", kind)
	case object.hasValue("id") && !object.hasValue("content") && (kind == "" || kind == "reasoning" && !object.hasValue("encrypted_content")):
		return errors.New("it refers to a stored item")
	case kind == "image" || kind == "document":
		return forEachObject(object["source"], func(source jsonObject) error { return e.addSource(kind, source) })
	case kind == "image_url":
		return e.addImageURL(cmp.Or(object["image_url"].Get("url").Str, object["image_url"].Str))
	case kind == "input_image" || kind == "computer_screenshot":
		return e.addImageURL(object["image_url"].Str)
	}
	return errors.Join(forEachObject(object["tools"], e.addTool), forEachObject(object["content"], e.addContentPart), forEachObject(object["output"], e.addContentPart))
}

func (e *inputEstimator) addSource(kind string, source jsonObject) error {
	switch sourceType := source["type"].Str; {
	case kind == "image" && sourceType == "base64":
		e.tokens += imageAllowance - int64(len(source["data"].Str))
		return nil
	case kind == "document" && (sourceType == "text" || sourceType == "content"):
		return forEachObject(source["content"], e.addContentPart)
	default:
		return fmt.Errorf("it has %s input from a %.40q source", kind, sourceType)
	}
}

func (e *inputEstimator) addImageURL(url string) error {
	if !strings.HasPrefix(url, "data:") {
		return errors.New("it has an image from a URL or a file")
	}
	e.tokens += imageAllowance - int64(len(url))
	return nil
}
