package job

import (
	"strings"
	"testing"
)

func TestIsValidIDAcceptsOnlyLowercaseAlphanumerics(t *testing.T) {
	for id, expected := range map[string]bool{
		"k3x9": true, strings.Repeat("a", 64): true,
		"": false, strings.Repeat("a", 65): false, "K3": false, "a.b": false, "a/b": false, "..": false, "a*a": false,
	} {
		if actual := IsValidID(id); actual != expected {
			t.Errorf("IsValidID(%q) = %t, expected %t", id, actual, expected)
		}
	}
}
