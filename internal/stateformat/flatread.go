package stateformat

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
)

// bytesAtOnce is the most that a slice is given before any of it is read. A longer one then grows fourfold
// at a time, so that a wrong length cannot exhaust the memory.
const bytesAtOnce = 1 << 20

type flatDecoder struct {
	from  scanner
	err   error   // the first, after which no more elements are read
	float [8]byte // room for one
}

// readFlat sets v, which must be zero, to a value in the flat encoding. It reads nothing beyond that value.
func readFlat(from scanner, v reflect.Value) error {
	d := flatDecoder{from: from}
	d.decode(v)
	if errors.Is(d.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return d.err
}

func (d *flatDecoder) decode(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.unsigned() != 0)
	case reflect.Int, reflect.Int32, reflect.Int64:
		n, err := binary.ReadVarint(d.from)
		d.fail(err)
		v.SetInt(n)
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(d.unsigned())
	case reflect.Float32:
		v.SetFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(d.read(d.float[:4])))))
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(d.read(d.float[:]))))
	case reflect.String:
		v.SetString(string(d.bytes()))
	case reflect.Pointer:
		if d.unsigned() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			d.decode(v.Elem())
		}
	case reflect.Struct:
		d.decodeStruct(v)
	case reflect.Array:
		d.decodeEach(v.Len(), v.Index)
	case reflect.Slice:
		d.decodeSlice(v)
	case reflect.Map:
		d.decodeMap(v)
	default:
		d.fail(fmt.Errorf("a %v cannot be read", v.Type()))
	}
}

func (d *flatDecoder) decodeEach(n int, item func(int) reflect.Value) {
	for i := 0; i < n && d.err == nil; i++ {
		d.decode(item(i))
	}
}

func (d *flatDecoder) decodeStruct(v reflect.Value) {
	if marshalsItself(v.Type()) {
		d.fail(v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(d.bytes()))
	} else {
		d.decodeEach(v.NumField(), v.Field)
	}
}

func (d *flatDecoder) decodeSlice(v reflect.Value) {
	atOnce := bytesAtOnce / int(v.Type().Elem().Size())
	for left := d.unsigned(); left > 0 && d.err == nil; {
		had := v.Len()
		more := int(min(left, uint64(max(atOnce, 3*had))))
		left -= uint64(more)
		v.Grow(more)
		v.SetLen(had + more)
		added := v.Slice(had, had+more)
		if memory, ok := memoryOf(added); ok {
			d.read(memory)
		} else {
			d.decodeEach(more, added.Index)
		}
	}
}

func (d *flatDecoder) decodeMap(v reflect.Value) {
	for left := d.unsigned(); left > 0 && d.err == nil; left-- {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		d.decode(key)
		d.decode(value)
		v.SetMapIndex(key, value)
	}
}

func (d *flatDecoder) unsigned() uint64 {
	n, err := binary.ReadUvarint(d.from)
	d.fail(err)
	return n
}

func (d *flatDecoder) bytes() (data []byte) {
	d.decodeSlice(reflect.ValueOf(&data).Elem())
	return data
}

// read fills a buffer, and returns it.
func (d *flatDecoder) read(buffer []byte) []byte {
	_, err := io.ReadFull(d.from, buffer)
	d.fail(err)
	return buffer
}

// fail does nothing if err is nil.
func (d *flatDecoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}
