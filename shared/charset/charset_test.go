package charset

import (
	"strings"
	"testing"
)

func TestDecodeValidText(t *testing.T) {
	longText := strings.Repeat("aé😀", 5000)
	for input, expected := range map[string]string{
		"":                      "",
		"a":                     "a",
		"\ufeff":                "",
		"\ufeffaé":              "aé",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		longText:                longText,
	} {
		for _, policy := range []InvalidBytePolicy{RejectInvalid, ReplaceInvalid, KeepInvalid} {
			actual, err := Decode([]byte(input), policy)
			if err != nil || string(actual) != expected {
				t.Errorf("Decode(%.20q) = %.20q, %v; expected %.20q", input, actual, err, expected)
			}
		}
	}
}

func TestDecodeAppliesInvalidBytePolicy(t *testing.T) {
	for _, input := range []string{"caf\xe9!", "\ufeffcaf\xe9!"} {
		for expected, policy := range map[string]InvalidBytePolicy{"caf": RejectInvalid, "caf\ufffd!": ReplaceInvalid, "caf\xe9!": KeepInvalid} {
			actual, err := Decode([]byte(input), policy)
			if string(actual) != expected || (err != nil) != (policy == RejectInvalid) {
				t.Errorf("Decode(%q) = %q, %v; expected %q", input, actual, err, expected)
			}
		}
	}
}
