package spec

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that is encoded as text, such as "30m".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

var (
	// Longer unit names come first, so that a prefix does not match instead.
	unitAbbreviator = strings.NewReplacer(" ", "", "seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "hours", "h", "hour", "h", "hrs", "h", "hr", "h", "days", "d", "day", "d")
	daysPattern = regexp.MustCompile(`^(\d{1,4})d`)
)

// ParseDuration accepts the syntax of time.ParseDuration, and also forms such as "30 min", "2 Hours" and "1d". It is
// the parser for every duration in mission files, flags and the HTTP API.
func ParseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(daysPattern.ReplaceAllStringFunc(unitAbbreviator.Replace(strings.ToLower(text)), func(whole string) string {
		n, _ := strconv.Atoi(strings.TrimSuffix(whole, "d"))
		return strconv.Itoa(24*n) + "h"
	}))
}
