package cli

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
)

// byteSize is a flag value such as 512MB or 4GiB.
type byteSize int64

// minByteSize rejects a number whose unit was omitted.
const minByteSize = 1_000_000

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < minByteSize || size > math.MaxInt64 {
		return errors.New("give a size of at least 1MB with its unit, such as 512MB or 4GiB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

func (*byteSize) Type() string { return "size" }
