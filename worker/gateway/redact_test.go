package gateway

import (
	"hash/maphash"
	"strings"
	"testing"
)

func TestSecretsAreRedactedExceptInModelOutput(t *testing.T) {
	const request = ` {"system": "%", "messages": [{"role":"assistant","content":"a\"b"},
		{"role":"user","content":[{"type":"tool_result","content":[{"text":"x=%\n"}, "%"]},{"data":"a\"b"}]}], "n": 1.50}`
	r := &requestRedactor{redact: strings.NewReplacer(`a"b`, "[redacted]").Replace, seed: maphash.MakeSeed()}
	for range 2 {
		if actual := string(r.redactRequest([]byte(strings.ReplaceAll(request, "%", `a\u0022b`)))); actual != strings.ReplaceAll(request, "%", "[redacted]") {
			t.Errorf("got %s", actual)
		}
	}
}
