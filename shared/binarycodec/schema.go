package binarycodec

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"sync"
	"time"
)

// maxFieldCount is the number of bits in the mask that lists a struct's nonzero fields.
const maxFieldCount = 64

// schema is what the encoder and the decoder need to know about a type.
type schema struct {
	goType  reflect.Type
	kind    reflect.Kind
	size    int
	isTime  bool
	isBytes bool
	// key is set for a map, and element for a map, a slice, an array or a pointer.
	key, element *schema
	fields       []field
	// fingerprint is a hash of the kinds and field names in the type, at every depth.
	fingerprint uint64
}

type field struct {
	index      int
	offset     uintptr
	isExported bool
	schema     *schema
}

// access returns the field of an addressable struct as an accessible value, even if it is unexported.
func (f *field) access(structValue reflect.Value) reflect.Value {
	value := structValue.Field(f.index)
	if f.isExported {
		return value
	}
	return reflect.NewAt(f.schema.goType, value.Addr().UnsafePointer()).Elem()
}

// schemaCache maps a reflect.Type to its *schema.
var schemaCache sync.Map

func getSchema(goType reflect.Type) (*schema, error) {
	if cached, found := schemaCache.Load(goType); found {
		return cached.(*schema), nil
	}
	s, err := buildSchema(goType, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot encode %s: %w", goType, err)
	}
	schemaCache.Store(goType, s)
	return s, nil
}

// buildSchema describes goType. ancestors are the types that contain it.
func buildSchema(goType reflect.Type, ancestors []reflect.Type) (*schema, error) {
	if slices.Contains(ancestors, goType) {
		return nil, fmt.Errorf("type %s contains itself", goType)
	}
	ancestors = append(ancestors, goType)
	s := &schema{goType: goType, kind: goType.Kind(), size: int(goType.Size()), isTime: goType == reflect.TypeFor[time.Time]()}
	var err error
	switch s.kind {
	case reflect.Struct:
		if !s.isTime {
			s.fields, err = buildFields(goType, ancestors)
		}
	case reflect.Map:
		s.key, err = buildSchema(goType.Key(), ancestors)
		if err == nil {
			s.element, err = buildSchema(goType.Elem(), ancestors)
		}
	case reflect.Slice, reflect.Array, reflect.Pointer:
		s.isBytes = s.kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8
		s.element, err = buildSchema(goType.Elem(), ancestors)
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		err = fmt.Errorf("type %s has the unsupported kind %s", goType, s.kind)
	}
	if err != nil {
		return nil, err
	}
	s.fingerprint = computeFingerprint(s)
	return s, nil
}

func buildFields(structType reflect.Type, ancestors []reflect.Type) ([]field, error) {
	var fields []field
	for structField := range structType.Fields() {
		if structField.Tag.Get("binary") == "-" {
			continue
		}
		s, err := buildSchema(structField.Type, ancestors)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", structField.Name, err)
		}
		fields = append(fields, field{index: structField.Index[0], offset: structField.Offset, isExported: structField.IsExported(), schema: s})
	}
	if len(fields) > maxFieldCount {
		return nil, fmt.Errorf("type %s has %d fields, and the limit is %d", structType, len(fields), maxFieldCount)
	}
	return fields, nil
}

func computeFingerprint(s *schema) uint64 {
	description := fmt.Appendln(nil, s.kind, s.isTime)
	if s.kind == reflect.Array {
		description = fmt.Appendln(description, s.goType.Len())
	}
	for _, child := range []*schema{s.key, s.element} {
		if child != nil {
			description = fmt.Appendln(description, child.fingerprint)
		}
	}
	for _, f := range s.fields {
		description = fmt.Appendln(description, s.goType.Field(f.index).Name, f.schema.fingerprint)
	}
	hash := fnv.New64a()
	hash.Write(description)
	return hash.Sum64()
}
