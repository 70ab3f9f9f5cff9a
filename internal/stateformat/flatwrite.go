package stateformat

import (
	"bufio"
	"cmp"
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
)

type flatEncoder struct {
	to  *bufio.Writer
	err error // the first
}

// writeFlat writes a value in the flat encoding.
func writeFlat(to *bufio.Writer, v reflect.Value) error {
	e := flatEncoder{to: to}
	e.encode(v)
	return e.err
}

func (e *flatEncoder) encode(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		e.bool(v.Bool())
	case reflect.Int, reflect.Int32, reflect.Int64:
		e.write(binary.AppendVarint(e.to.AvailableBuffer(), v.Int()))
	case reflect.Uint8, reflect.Uint64:
		e.unsigned(v.Uint())
	case reflect.Float32:
		e.write(binary.LittleEndian.AppendUint32(e.to.AvailableBuffer(), math.Float32bits(float32(v.Float()))))
	case reflect.Float64:
		e.write(binary.LittleEndian.AppendUint64(e.to.AvailableBuffer(), math.Float64bits(v.Float())))
	case reflect.String:
		e.bytes([]byte(v.String()))
	case reflect.Pointer:
		e.bool(!v.IsNil())
		if !v.IsNil() {
			e.encode(v.Elem())
		}
	case reflect.Struct:
		e.encodeStruct(v)
	case reflect.Array:
		e.encodeEach(v.Len(), v.Index)
	case reflect.Slice:
		e.encodeSlice(v)
	case reflect.Map:
		e.encodeMap(v)
	default:
		e.fail(fmt.Errorf("a %v cannot be saved", v.Type()))
	}
}

func (e *flatEncoder) encodeEach(n int, item func(int) reflect.Value) {
	for i := range n {
		e.encode(item(i))
	}
}

func (e *flatEncoder) encodeStruct(v reflect.Value) {
	if !marshalsItself(v.Type()) {
		e.encodeEach(v.NumField(), v.Field)
		return
	}
	data, err := v.Interface().(encoding.BinaryMarshaler).MarshalBinary()
	e.fail(err)
	e.bytes(data)
}

func (e *flatEncoder) encodeSlice(v reflect.Value) {
	e.unsigned(uint64(v.Len()))
	if memory, ok := memoryOf(v); ok {
		e.write(memory)
	} else {
		e.encodeEach(v.Len(), v.Index)
	}
}

func (e *flatEncoder) encodeMap(v reflect.Value) {
	e.unsigned(uint64(v.Len()))
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int {
		if a.CanInt() {
			return cmp.Compare(a.Int(), b.Int())
		}
		return cmp.Compare(a.String(), b.String())
	})
	for _, key := range keys {
		e.encode(key)
		e.encode(v.MapIndex(key))
	}
}

func (e *flatEncoder) bool(b bool) {
	if b {
		e.unsigned(1)
	} else {
		e.unsigned(0)
	}
}

func (e *flatEncoder) unsigned(n uint64) { e.write(binary.AppendUvarint(e.to.AvailableBuffer(), n)) }

func (e *flatEncoder) bytes(data []byte) {
	e.unsigned(uint64(len(data)))
	e.write(data)
}

func (e *flatEncoder) write(data []byte) {
	_, err := e.to.Write(data)
	e.fail(err)
}

// fail does nothing if err is nil.
func (e *flatEncoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}
