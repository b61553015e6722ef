package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// FileVariable names the user's file, in place of the default path.
const FileVariable = "MUSTER_MODELS_FILE"

const (
	// maxPrice keeps the cost of the largest call within an int64 of nanodollars.
	maxPrice = 10_000
	// minPrice is one nanodollar for a token. A lower value is most likely a price for one token.
	minPrice         = 0.001
	minContextWindow = 512
	// cacheWriteFactor is the highest ratio of a vendor's default cache write price to its input price.
	cacheWriteFactor = 1.25
)

// GetFilePath returns the path of the user's file, or "" if there is no home directory. It is never relative to a
// repository by default, so that a clone cannot lower a price.
func GetFilePath(getenv func(string) string) string {
	switch {
	case getenv(FileVariable) != "":
		return getenv(FileVariable)
	case filepath.IsAbs(getenv("XDG_CONFIG_HOME")):
		return filepath.Join(getenv("XDG_CONFIG_HOME"), "muster", "models.yaml")
	case filepath.IsAbs(getenv("HOME")):
		return filepath.Join(getenv("HOME"), ".config", "muster", "models.yaml")
	}
	return ""
}

// LoadFile reads the user's file. It may be absent, unless FileVariable names it.
func LoadFile(getenv func(string) string) (Table, error) {
	path := GetFilePath(getenv)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && getenv(FileVariable) == "" {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the models file (%s): %w", FileVariable, err)
	}
	table, err := parseFile(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func parseFile(data []byte) (Table, error) {
	table, err := decodeTable(data)
	if err != nil {
		return nil, err
	}
	for _, name := range table.ListNames() {
		provider, id, _ := strings.Cut(name, "/")
		if id == "" || provider != string(Anthropic) && provider != string(OpenAI) {
			return nil, fmt.Errorf("%q is not a model name: write anthropic/MODEL or openai/MODEL", name)
		}
		if err := table[name].validate(); err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
	}
	return table, nil
}

func decodeTable(data []byte) (Table, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var table Table
	if err := decoder.Decode(&table); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w; each PROVIDER/MODEL takes price, long_context, context_window, max_output, thinking and same_as", err)
	}
	return table, nil
}

func (e Entry) validate() error {
	_, isBuiltin := FindBuiltin(e.SameAs)
	switch {
	case e == Entry{}:
		return errors.New("the entry sets nothing: give it price, context_window or same_as")
	case e.SameAs != "" && !isBuiltin:
		return fmt.Errorf("same_as is %q, which is not a built-in model: set price and context_window instead", e.SameAs)
	case e.ContextWindow != 0 && e.ContextWindow < minContextWindow:
		return fmt.Errorf("context_window is %d, and must be at least %d tokens", e.ContextWindow, minContextWindow)
	case e.MaxOutput < 0:
		return fmt.Errorf("max_output is %d, and must be positive", e.MaxOutput)
	case !slices.Contains([]ThinkingStyle{"", Adaptive, Budget, Effort, Fixed, None}, e.Thinking):
		return fmt.Errorf("thinking is %q, and must be adaptive, budget, effort, fixed or none", e.Thinking)
	case e.LongContext != nil && (e.LongContext.Above <= 0 || e.LongContext.Price == Price{} || e.Price == nil):
		return errors.New("long_context needs above, a number of input tokens, and price; the model needs a price too")
	}
	return nil
}

// UnmarshalYAML requires input and output. A cache price that is omitted gets the highest value that it is likely to have.
func (p *Price) UnmarshalYAML(node *yaml.Node) error {
	var values map[string]float64
	if err := node.Decode(&values); err != nil {
		return errors.New("price must map input and output to numbers, in dollars for a million tokens")
	}
	*p = Price{CacheRead: values["input"], CacheWrite: cacheWriteFactor * values["input"]}
	fields := map[string]*float64{"input": &p.Input, "output": &p.Output, "cache_read": &p.CacheRead, "cache_write": &p.CacheWrite}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if fields[key] == nil {
			return fmt.Errorf("price has the key %q: use input, output, cache_read and cache_write", key)
		}
		isValid := value == 0 || value >= minPrice && value <= maxPrice
		if !isValid {
			return fmt.Errorf("price.%s is %v, and must be 0, or from %v to %d dollars for a million tokens", key, value, minPrice, maxPrice)
		}
		*fields[key] = value
	}
	_, hasInput := values["input"]
	_, hasOutput := values["output"]
	if !hasInput || !hasOutput || p.Output == 0 && *p != (Price{}) {
		return errors.New("price needs both input and output, and output can be 0 only if all are")
	}
	return nil
}
