package allowlist

import (
	"strings"
	"testing"
)

func TestParseEntryReturnsCanonicalText(t *testing.T) {
	for text, expected := range map[string]string{
		"API.Example.com.":     "api.example.com",
		"example.com:8443":     "example.com:8443",
		"*.Example.org":        "*.example.org",
		"*.example.org:443":    "*.example.org:443",
		"127.0.0.1:5432":       "localhost:5432",
		"[::1]:5432":           "localhost:5432",
		"192.0.2.7":            "192.0.2.7",
		"2001:DB8::1":          "2001:db8::1",
		"[2001:db8::1]:443":    "[2001:db8::1]:443",
		"build_cache.internal": "build_cache.internal",
		"Open":                 "open",
	} {
		entry, err := ParseEntry(" " + text + " ")
		if err != nil || entry.String() != expected {
			t.Errorf("ParseEntry(%q) = %q, %v; expected %q", text, entry, err, expected)
		}
	}
}

func TestParseEntryNamesTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"https://example.com/v1":           "is a URL; write only the host, as in example.com",
		"example.com/v1":                   "is a URL",
		"postgres://u:secret@localhost:54": "as in localhost:54",
		"10.0.0.0/8":                       "address range",
		"localhost":                        "needs a port",
		"::1":                              "needs a port",
		":5432":                            "localhost:5432",
		"example.com:0":                    "from 1 to 65535",
		"example.com:https":                "from 1 to 65535",
		"*":                                "write open",
		"none":                             "empty list",
		"*.localhost":                      "followed by a domain",
		"0.0.0.0:80":                       "not the address of one host",
		"api.*.example.com":                "is not a host",
		"127.1":                            "is not a host",
		"5432":                             "is not a host",
		"a b":                              "is not a host",
		".":                                "is not a host",
		"":                                 "is not a host",
	} {
		_, err := ParseEntry(text)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseEntry(%q) returned %v; expected %q", text, err, expected)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, testCase := range []struct {
		entry, other string
		expected     bool
	}{
		{"open", "localhost:1", true},
		{"open", "open", true},
		{"*.example.com", "open", false},
		{"example.com", "example.com:8443", true},
		{"example.com:443", "example.com", false},
		{"example.com", "api.example.com", false},
		{"*.example.com", "a.b.example.com:443", true},
		{"*.example.com", "*.api.example.com", true},
		{"*.example.com", "example.com", false},
		{"*.example.com", "badexample.com", false},
		{"localhost:5432", "127.0.0.1:5432", true},
		{"localhost:5432", "localhost:6379", false},
	} {
		list, err := Parse([]string{testCase.entry, testCase.other})
		if err != nil {
			t.Fatal(err)
		}
		if list[:1].Covers(list[1]) != testCase.expected {
			t.Errorf("%+v: Covers returned the opposite", testCase)
		}
	}
}
