package binarycodec

import (
	"reflect"
	"unsafe"
)

// maxSlabBytes limits how much memory one live value can retain.
const maxSlabBytes = 32 << 10

// slabAllocator allocates many values of a type with one heap allocation.
type slabAllocator map[*schema]*slab

// slab is an array of capacity values, of which the first usedCount have been allocated.
type slab struct {
	first     unsafe.Pointer
	usedCount int
	capacity  int
}

// allocate returns a pointer to count consecutive zero values of s.goType. count must be positive.
func (a slabAllocator) allocate(s *schema, count int) unsafe.Pointer {
	current := a[s]
	if current == nil {
		current = &slab{}
		a[s] = current
	}
	if count > current.capacity-current.usedCount {
		capacity := max(count, min(2*current.capacity, maxSlabBytes/max(s.size, 1)))
		*current = slab{first: reflect.MakeSlice(reflect.SliceOf(s.goType), capacity, capacity).UnsafePointer(), capacity: capacity}
	}
	values := unsafe.Add(current.first, current.usedCount*s.size)
	current.usedCount += count
	return values
}
