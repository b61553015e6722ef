package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuiltinTableIsComplete(t *testing.T) {
	for name, entry := range loadBuiltin() {
		vendor, id, _ := strings.Cut(name, "/")
		isComplete := entry.Price != nil && entry.Price.Output > 0 && entry.ContextWindow > 0 && entry.MaxOutput > 0 && entry.Thinking != ""
		if err := entry.validate(); err != nil || !isComplete || DetectVendor(id) != Vendor(vendor) {
			t.Fatalf("%s is %+v: %v", name, entry, err)
		}
		highest := FindHighestPrices(Vendor(vendor))
		for _, inputTokens := range []int64{0, 100_001, 200_001, 272_001} {
			if limit := highest.GetPrice(inputTokens); !entry.IsLegacy && limit.raiseTo(entry.GetPrice(inputTokens)) != limit {
				t.Errorf("%s costs more than the highest price %+v for %d tokens", name, limit, inputTokens)
			}
		}
	}
}

func TestFindBuiltinUnderEachPlatformsID(t *testing.T) {
	for id, expected := range map[string]float64{
		"claude-sonnet-5-6": 2, "anthropic/claude-sonnet-5.6": 2, "global.anthropic.claude-sonnet-5-6": 2, "claude-sonnet-5-6[1m]": 2,
		"us.anthropic.claude-haiku-4-5-20251001-v1:0": 1, "claude-haiku-4-5@20251001": 1, "models/gemini-4-neon": 3,
		"arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6": 4,
		"gpt-4o": 2.5, "gpt-4o-2024-05-13": 5, "gpt-4o-2024-11-20": 2.5, "claude-sonnet-5-7": 0, "gpt-6-luna-pro": 0, "qwen": 0,
	} {
		if entry, _ := FindBuiltin(id); entry.GetPrice(0).Input != expected {
			t.Errorf("%s has the input price %v, expected %v", id, entry.GetPrice(0).Input, expected)
		}
	}
}

func TestParseFile(t *testing.T) {
	table, err := parseFile([]byte("openai/m:\n  price: {input: 4, output: 8}\n  long_context: {above: 1000, price: {input: 2, output: 16}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	for inputTokens, expected := range map[int64]Price{1000: {4, 8, 4, 5}, 1001: {4, 16, 4, 5}} {
		if actual := table["openai/m"].GetPrice(inputTokens); actual != expected {
			t.Errorf("%d tokens have the price %+v, expected %+v", inputTokens, actual, expected)
		}
	}
	for text, expected := range map[string]string{
		"m: {context_window: 4096}":                           "write anthropic/MODEL",
		"openai/m:":                                           "sets nothing",
		"openai/m: {window: 4096}":                            "field window not found",
		"openai/m: {context_window: 4}":                       "context_window is 4",
		"openai/m: {thinking: yes}":                           `thinking is "yes"`,
		"openai/m: {same_as: gpt-99}":                         "not a built-in model",
		"openai/m: {price: 3}":                                "must map input and output",
		"openai/m: {price: {input: 1}}":                       "both input and output",
		"openai/m: {price: {input: 1, output: 0}}":            "output can be 0 only",
		"openai/m: {price: {input: -1, output: 1}}":           "price.input is -1",
		"openai/m: {price: {input: .nan, output: 1}}":         "price.input is NaN",
		"openai/m: {price: {input: 3e-6, output: 1}}":         "for a million tokens",
		"openai/m: {price: {input: 1, output: 1, cached: 1}}": `key "cached"`,
		"openai/m: {long_context: {above: 5}}":                "long_context needs",
		"- openai/m":                                          "each PROVIDER/MODEL takes",
	} {
		if _, err := parseFile([]byte(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q gives %v, expected %q", text, err, expected)
		}
	}
}

func TestLoadFileIgnoresTheWorkingDirectory(t *testing.T) {
	directory := t.TempDir()
	t.Chdir(directory)
	if err := os.Mkdir("muster", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("muster/models.yaml", []byte("openai/m: {max_output: 5}"), 0o600); err != nil {
		t.Fatal(err)
	}
	load := func(name, value string) (Table, error) {
		return LoadFile(func(requested string) string { return map[string]string{name: value}[requested] })
	}
	if table, err := load("XDG_CONFIG_HOME", "."); err != nil || table != nil {
		t.Errorf("a relative directory gives %v, %v", table, err)
	}
	if table, err := load("XDG_CONFIG_HOME", directory); err != nil || table["openai/m"].MaxOutput != 5 {
		t.Errorf("got %v, %v", table, err)
	}
	if _, err := load(FileVariable, filepath.Join(directory, "absent")); err == nil || !strings.Contains(err.Error(), FileVariable) {
		t.Errorf("an absent file gives %v", err)
	}
}
