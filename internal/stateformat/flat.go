package stateformat

import (
	"reflect"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// The flat encoding has no names and no types, and a list of floats is in it as it is in memory:
//
//	bool            0 or 1
//	integer         a varint of encoding/binary, signed or unsigned as its type is
//	float           its 4 or 8 bytes, little-endian
//	struct, array   the fields or elements, in order
//	slice, string   the length as an unsigned varint, then the elements; those of a []byte are plain bytes
//	map             the length, then each key and its value, by ascending key
//	pointer         a bool that says whether there is a value, then the value
//	time, matrix    what MarshalBinary returns, as a []byte
//
// An empty slice or map is read as nil.

func marshalsItself(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[MatrixV1]()
}

// memoryOf returns the memory of a slice, and reports whether that is also the encoding of its elements.
func memoryOf(slice reflect.Value) ([]byte, bool) {
	switch element := slice.Type().Elem(); element.Kind() {
	case reflect.Uint8:
		return slice.Bytes(), true
	case reflect.Float32, reflect.Float64:
		return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(element.Size())), !cpu.IsBigEndian
	}
	return nil, false
}
