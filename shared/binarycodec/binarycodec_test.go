package binarycodec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"
	"time"
)

type nestedSample struct {
	Name  string
	ratio float64
}

type sample struct {
	nestedSample
	Signed     int64
	unsigned   uint8
	isSet      bool
	createdAt  time.Time
	data       []byte
	nilSlice   []string
	emptySlice []string
	array      [2]int
	zeroTarget *int
	pointers   []*nestedSample
	byName     map[string]nestedSample
	emptyMap   map[int]bool
	omitted    func() `binary:"-"`
}

func newSample() sample {
	return sample{
		nestedSample: nestedSample{"embedded", 0.5}, Signed: -7, unsigned: 200, isSet: true, createdAt: time.Unix(1e9, 5).UTC(),
		data: []byte{0, 1}, nilSlice: nil, emptySlice: []string{}, array: [2]int{0, 3}, zeroTarget: new(0),
		pointers: []*nestedSample{nil, {Name: "second"}}, byName: map[string]nestedSample{"a": {Name: "x"}, "b": {ratio: -1}},
		emptyMap: map[int]bool{},
	}
}

func encodeSample(t *testing.T) []byte {
	t.Helper()
	value := newSample()
	value.omitted = func() {}
	data, err := Marshal(&value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRoundTripPreservesEveryField(t *testing.T) {
	actual := sample{nilSlice: []string{"stale"}}
	if err := Unmarshal(encodeSample(t), &actual); err != nil {
		t.Fatal(err)
	}
	if expected := newSample(); !reflect.DeepEqual(actual, expected) {
		t.Errorf("decoded %+v, expected %+v", actual, expected)
	}
}

func TestTruncatedOrModifiedDataIsCorrupt(t *testing.T) {
	data := encodeSample(t)
	for i := range data {
		modified := slices.Clone(data)
		modified[i] ^= 0x40
		for _, input := range [][]byte{data[:i], modified} {
			if err := Unmarshal(input, new(sample)); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("damage at offset %d returned %v, expected ErrCorrupt", i, err)
			}
		}
	}
}

func TestInvalidDataWithAValidChecksumDoesNotPanic(t *testing.T) {
	data := encodeSample(t)
	for i := fingerprintSize; i < len(data)-checksumSize; i++ {
		for _, replacement := range []byte{0, 0x7f, 0xff} {
			body := slices.Clone(data[:len(data)-checksumSize])
			body[i] = replacement
			err := Unmarshal(binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body)), new(sample))
			if err != nil && !errors.Is(err, ErrCorrupt) {
				t.Fatalf("byte %#x at offset %d returned %v", replacement, i, err)
			}
		}
	}
}

func TestChangedTypeIsRefused(t *testing.T) {
	data, err := Marshal(&struct{ Items []struct{ Count int } }{})
	if err != nil {
		t.Fatal(err)
	}
	if err := Unmarshal(data, &struct{ Items []struct{ Total int } }{}); !errors.Is(err, ErrTypeMismatch) {
		t.Errorf("a renamed field returned %v, expected ErrTypeMismatch", err)
	}
}

func TestUnsupportedTypesAreRefused(t *testing.T) {
	type node struct{ Next *node }
	if _, err := Marshal(&node{}); err == nil {
		t.Error("a recursive type was encoded")
	}
	if _, err := Marshal(&struct{ Err error }{}); err == nil {
		t.Error("an interface was encoded")
	}
}
