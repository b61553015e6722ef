package binarycodec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
)

// decoder reads what encoder wrote. After invalid input it sets failed, and reads only zeros.
type decoder struct {
	data []byte
	// text is a copy of data. Decoded strings are substrings of it, so they need no allocation.
	text      string
	offset    int
	failed    bool
	allocator slabAllocator
}

func (d *decoder) markFailed() {
	d.failed = true
	d.offset = len(d.data)
}

func (d *decoder) readUint() uint64 {
	number, size := binary.Uvarint(d.data[d.offset:])
	if size <= 0 {
		d.markFailed()
		return 0
	}
	d.offset += size
	return number
}

// checkLength returns length, or 0 if fewer bytes remain. Each element takes at least one.
func (d *decoder) checkLength(length uint64) int {
	if length > uint64(len(d.data)-d.offset) {
		d.markFailed()
		return 0
	}
	return int(length)
}

// readRange skips length bytes, and returns their offsets.
func (d *decoder) readRange(length uint64) (start, end int) {
	size := d.checkLength(length)
	d.offset += size
	return d.offset - size, d.offset
}

// decodeValue reads into target, which must point to a zero value of s.goType. It writes through pointers because
// reflection on unexported fields would take most of the time.
func (d *decoder) decodeValue(s *schema, target unsafe.Pointer) {
	switch s.kind {
	case reflect.Bool:
		*(*bool)(target) = d.readUint() != 0
	case reflect.Float32:
		*(*float32)(target) = float32(math.Float64frombits(d.readUint()))
	case reflect.String:
		start, end := d.readRange(d.readUint())
		*(*string)(target) = d.text[start:end]
	case reflect.Struct:
		d.decodeStruct(s, target)
	case reflect.Array:
		d.decodeElements(s.element, target, s.goType.Len())
	case reflect.Pointer, reflect.Map, reflect.Slice:
		d.decodeNilable(s, target)
	default:
		storeBits(target, s.size, d.readUint())
	}
}

// storeBits writes the low size bytes of number to an integer or a float64.
func storeBits(target unsafe.Pointer, size int, number uint64) {
	switch size {
	case 1:
		*(*uint8)(target) = uint8(number)
	case 2:
		*(*uint16)(target) = uint16(number)
	case 4:
		*(*uint32)(target) = uint32(number)
	default:
		*(*uint64)(target) = number
	}
}

// sliceHeader has the memory layout of a slice.
type sliceHeader struct {
	data     unsafe.Pointer
	length   int
	capacity int
}

func (d *decoder) decodeNilable(s *schema, target unsafe.Pointer) {
	switch header := d.readUint(); {
	case header == 0:
	case s.kind == reflect.Pointer:
		element := d.allocator.allocate(s.element, 1)
		*(*unsafe.Pointer)(target) = element
		d.decodeValue(s.element, element)
	case s.kind == reflect.Map:
		d.decodeEntries(s, reflect.NewAt(s.goType, target).Elem(), d.checkLength(header-1))
	case s.isBytes:
		start, end := d.readRange(header - 1)
		*(*[]byte)(target) = bytes.Clone(d.data[start:end])
	default:
		length := d.checkLength(header - 1)
		elements := d.allocator.allocate(s.element, max(length, 1)) // an empty slice needs a pointer that is not nil
		*(*sliceHeader)(target) = sliceHeader{data: elements, length: length, capacity: length}
		d.decodeElements(s.element, elements, length)
	}
}

func (d *decoder) decodeElements(element *schema, first unsafe.Pointer, count int) {
	for i := range count {
		d.decodeValue(element, unsafe.Add(first, i*element.size))
	}
}

func (d *decoder) decodeEntries(s *schema, target reflect.Value, entryCount int) {
	target.Set(reflect.MakeMapWithSize(s.goType, entryCount))
	key := reflect.New(s.key.goType)
	element := reflect.New(s.element.goType)
	for range entryCount {
		key.Elem().SetZero()
		element.Elem().SetZero()
		d.decodeValue(s.key, key.UnsafePointer())
		d.decodeValue(s.element, element.UnsafePointer())
		target.SetMapIndex(key.Elem(), element.Elem())
	}
}

func (d *decoder) decodeStruct(s *schema, target unsafe.Pointer) {
	if s.isTime {
		start, end := d.readRange(d.readUint())
		if err := (*time.Time)(target).UnmarshalBinary(d.data[start:end]); err != nil {
			d.markFailed()
		}
		return
	}
	mask := d.readUint()
	if bits.Len64(mask) > len(s.fields) {
		d.markFailed()
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		f := &s.fields[bits.TrailingZeros64(mask)]
		d.decodeValue(f.schema, unsafe.Add(target, f.offset))
	}
}
