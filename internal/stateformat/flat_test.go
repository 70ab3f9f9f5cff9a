package stateformat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func encoded(t *testing.T, p Part) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := Write(&data, p); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// everyKind has a field of each kind that the flat encoding knows.
type everyKind struct {
	Bool     bool
	Signed   int
	Unsigned uint64
	Text     string
	Array    [1]float32
	Floats   []float64
	Bytes    []byte
	Integers []int32
	Map      map[int64]uint8
	Nil, Set *SpanV1
	Time     time.Time
}

func (everyKind) Version() uint8 { return 1 }

func TestTheFlatEncodingIsAsDocumented(t *testing.T) {
	part := everyKind{
		true, -2, 300, "é", [1]float32{1}, []float64{-2}, []byte{200}, []int32{1, 64}, map[int64]uint8{1: 7, -1: 8}, nil, &SpanV1{3, 4}, time.Time{},
	}
	const want = "8001" + "01" + "03" + "ac02" + "02c3a9" + "0000803f" + "0100000000000000c0" + "01c8" + "02028001" + "0201080207" +
		"00" + "010608" + "0f01000000000000000000000000ffff"
	if got := fmt.Sprintf("%x", encoded(t, part)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// fill gives every field of v a random value other than zero.
func fill(v reflect.Value, random *rand.Rand) {
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target = time.Unix(0, random.Int64())
		return
	case *MatrixV1:
		*target = MatrixV1{1, 2, []float64{random.Float64(), random.Float64()}}
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(random.Uint64()) | 1)
	case v.CanUint():
		v.SetUint(random.Uint64() | 1)
	case v.CanFloat():
		v.SetFloat(random.NormFloat64())
	case kind == reflect.String:
		v.SetString(fmt.Sprint(random.Int()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, random)
		}
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, random)
		fill(value, random)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	default:
		for _, item := range v.Seq2() {
			fill(item, random)
		}
	}
}

func emptyParts() []Part {
	return []Part{
		new(EngineV2), new(ModelV2), new(SurveyV2), new(MonitorV2), new(WindowV1), new(ClosedV1), new(HistoryV1),
		new(FeedsV1), new(BackfillV1), new(RefusalsV1),
	}
}

func TestPartsAreReadAsTheyWereWrittenOneAfterAnother(t *testing.T) {
	var stream bytes.Buffer
	written := append(emptyParts(), emptyParts()...)
	for i, part := range written {
		if i < len(written)/2 {
			fill(reflect.ValueOf(part).Elem(), rand.New(rand.NewPCG(1, 2)))
		}
		stream.Write(encoded(t, part))
	}
	for i, part := range append(emptyParts(), emptyParts()...) {
		if err := Read(&stream, part); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(written[i], part); diff != "" {
			t.Errorf("%T: %s", part, diff)
		}
	}
}

func TestALongListKeepsItsBits(t *testing.T) {
	row := make([]float32, bytesAtOnce+3)
	for i := range row {
		row[i] = float32(i)
	}
	row[0], row[1] = float32(math.NaN()), float32(math.Copysign(0, -1))
	var got HistoryV1
	err := Read(iotest.HalfReader(bytes.NewReader(encoded(t, HistoryV1{Rows: [][]float32{row}}))), &got)
	if err != nil || !slices.EqualFunc(got.Rows[0], row, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		t.Errorf("the row has changed, or the error is %v", err)
	}
}

func TestAPartThatIsCutShortIsAnError(t *testing.T) {
	var part everyKind
	fill(reflect.ValueOf(&part).Elem(), rand.New(rand.NewPCG(1, 2)))
	data := encoded(t, part)
	for n := 2; n < len(data); n++ {
		if err := Read(bytes.NewReader(data[:n]), new(everyKind)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%d of %d bytes: %v", n, len(data), err)
		}
	}
}

func TestAWrongLengthDoesNotExhaustTheMemory(t *testing.T) {
	for _, part := range []Part{new(HistoryV1), new(ClosedV1)} {
		data := binary.AppendUvarint([]byte{flatMark, 1}, math.MaxUint64)
		if err := Read(bytes.NewReader(data), part); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%T: %v", part, err)
		}
	}
}
