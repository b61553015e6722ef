package binarycodec

import (
	"encoding/binary"
	"math"
	"reflect"
	"time"
)

// encoder appends values to data.
//
// Numbers are varints. A slice, a map or a pointer starts with its element count plus one, or with zero if it
// is nil. A struct starts with a bit mask of its nonzero fields, and only those follow.
type encoder struct {
	data []byte
	err  error
}

func (e *encoder) writeUint(number uint64) { e.data = binary.AppendUvarint(e.data, number) }

// encodeValue appends value, which must be addressable.
func (e *encoder) encodeValue(s *schema, value reflect.Value) {
	switch s.kind {
	case reflect.Bool:
		if value.Bool() {
			e.writeUint(1)
		} else {
			e.writeUint(0)
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		e.writeUint(uint64(value.Int()))
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		e.writeUint(value.Uint())
	case reflect.Float32, reflect.Float64:
		e.writeUint(math.Float64bits(value.Float()))
	case reflect.String:
		e.writeUint(uint64(value.Len()))
		e.data = append(e.data, value.String()...)
	case reflect.Struct:
		e.encodeStruct(s, value)
	case reflect.Array:
		e.encodeElements(s, value)
	default:
		e.encodeNilable(s, value)
	}
}

func (e *encoder) encodeNilable(s *schema, value reflect.Value) {
	switch {
	case value.IsNil():
		e.writeUint(0)
	case s.kind == reflect.Pointer:
		e.writeUint(1)
		e.encodeValue(s.element, value.Elem())
	case s.kind == reflect.Map:
		e.writeUint(uint64(value.Len()) + 1)
		e.encodeEntries(s, value)
	case s.isBytes:
		e.writeUint(uint64(value.Len()) + 1)
		e.data = append(e.data, value.Bytes()...)
	default:
		e.writeUint(uint64(value.Len()) + 1)
		e.encodeElements(s, value)
	}
}

func (e *encoder) encodeElements(s *schema, list reflect.Value) {
	for i := range list.Len() {
		e.encodeValue(s.element, list.Index(i))
	}
}

func (e *encoder) encodeEntries(s *schema, mapValue reflect.Value) {
	key := reflect.New(s.key.goType).Elem()
	element := reflect.New(s.element.goType).Elem()
	for entries := mapValue.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		element.SetIterValue(entries)
		e.encodeValue(s.key, key)
		e.encodeValue(s.element, element)
	}
}

func (e *encoder) encodeStruct(s *schema, value reflect.Value) {
	if s.isTime {
		e.encodeTime(value.Addr().Interface().(*time.Time))
		return
	}
	var mask uint64
	for i, f := range s.fields {
		if !value.Field(f.index).IsZero() {
			mask |= 1 << i
		}
	}
	e.writeUint(mask)
	for i, f := range s.fields {
		if mask&(1<<i) != 0 {
			e.encodeValue(f.schema, f.access(value))
		}
	}
}

func (e *encoder) encodeTime(value *time.Time) {
	var buffer [16]byte
	encoded, err := value.AppendBinary(buffer[:0])
	if err != nil {
		e.err = err
	}
	e.writeUint(uint64(len(encoded)))
	e.data = append(e.data, encoded...)
}
