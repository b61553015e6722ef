// Package binarycodec encodes Go values in a compact binary form, for caches that must decode quickly.
//
// The encoding has no field names. It starts with a fingerprint of the Go type, so data that was written
// for any other definition of the type is refused, and it ends with a checksum. Use it only for data
// that can be rebuilt.
//
// Unlike encoding/gob, it includes unexported fields, and distinguishes nil from empty. A struct field with
// the tag `binary:"-"` is omitted. A type that contains an interface, a function, a channel or itself is
// refused. Two pointers to one value decode as pointers to two equal values.
package binarycodec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
)

var (
	// ErrCorrupt means that the data is truncated or fails its checksum.
	ErrCorrupt = errors.New("the encoded data is corrupt")
	// ErrTypeMismatch means that the data was written for another type, or another definition of the type.
	ErrTypeMismatch = errors.New("the encoded data is for a different type")
)

const (
	fingerprintSize = 8
	checksumSize    = 4
)

// Marshal encodes *value.
func Marshal[T any](value *T) ([]byte, error) {
	root, err := getSchema(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	e := &encoder{data: binary.LittleEndian.AppendUint64(nil, root.fingerprint)}
	e.encodeValue(root, reflect.ValueOf(value).Elem())
	if e.err != nil {
		return nil, e.err
	}
	return binary.LittleEndian.AppendUint32(e.data, crc32.ChecksumIEEE(e.data)), nil
}

// Unmarshal replaces *value with the value in data. The decoded strings share one copy of data.
func Unmarshal[T any](data []byte, value *T) error {
	root, err := getSchema(reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	if len(data) < fingerprintSize+checksumSize {
		return fmt.Errorf("%w: it has only %d bytes", ErrCorrupt, len(data))
	}
	body := data[:len(data)-checksumSize]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(data[len(body):]) {
		return fmt.Errorf("%w: the checksum does not match", ErrCorrupt)
	}
	if binary.LittleEndian.Uint64(body) != root.fingerprint {
		return fmt.Errorf("%w: expected %s", ErrTypeMismatch, root.goType)
	}
	var decoded T
	d := &decoder{data: body, text: string(body), offset: fingerprintSize, allocator: slabAllocator{}}
	d.decodeValue(root, reflect.ValueOf(&decoded).UnsafePointer())
	if d.failed || d.offset != len(body) {
		return fmt.Errorf("%w: it is not one value of type %s", ErrCorrupt, root.goType)
	}
	*value = decoded
	return nil
}
