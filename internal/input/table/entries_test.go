package table

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestANumberListKeepsEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list numberList
	var want []float64
	add := func(v float64) {
		want = append(want, v)
		list.add(v)
	}
	for range 2 * chunkLength {
		v, _ := strconv.ParseFloat(strconv.Itoa(random.IntN(2e8)-1e8)+"e-"+strconv.Itoa(random.IntN(8)), 64)
		add(v)
	}
	if len(list.others) > 0 {
		t.Errorf("%v has eight digits, but takes more than four bytes", list.others.at(0))
	}
	for _, v := range []float64{0, math.Copysign(0, -1), digitsOffset - 1, digitsOffset, -digitsOffset, 1e-8, 1.0 / 3, math.MaxFloat64, 1} {
		add(v)
	}
	for range 2 * chunkLength {
		add(random.NormFloat64())
	}
	for i, v := range want {
		if got := list.at(uint32(i)); math.Float64bits(got) != math.Float64bits(v) {
			t.Fatalf("number %d is %v, want %v", i, got, v)
		}
	}
}

func TestSortingKeepsTheLastReadingOfEachSensorAndTime(t *testing.T) {
	type cell struct {
		time   int64
		sensor int32
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var table Table
		last, repeats := map[cell]entry{}, 0
		isDropped := func(e entry) bool { return e.value == 0 }
		for r := range int32(random.IntN(12)) {
			table.rows = append(table.rows, row{time: random.Int64N(6)})
			for sensor := random.Int32N(8); sensor < 8; sensor += 1 + random.Int32N(5)/4 {
				e, at := entry{r, sensor, float64(random.IntN(5))}, cell{table.rows[r].time, sensor}
				table.entries.add(e)
				if !isDropped(e) {
					last[at] = e
					repeats++
				}
			}
		}
		repeats -= len(last)
		table.entries = table.entries.without(isDropped)
		err := table.sortEntries(func(earlier, later entry) error {
			if earlier.row < later.row && earlier.sensor == later.sensor {
				repeats--
			}
			return nil
		})
		want := slices.SortedFunc(maps.Values(last), func(a, b entry) int {
			return cmp.Or(cmp.Compare(table.rows[a.row].time, table.rows[b.row].time), cmp.Compare(a.sensor, b.sensor))
		})
		if got := slices.Collect(table.entries.all()); err != nil || repeats != 0 || !slices.Equal(got, want) || table.entries.len() != len(want) {
			t.Fatalf("error %v, %d repeats not compared:\n got %v\nwant %v", err, repeats, got, want)
		}
	}
}

func TestAShortNumberIsReadAsParseFloatReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var read int
	for range 50_000 {
		text := make([]byte, random.IntN(11))
		for i := range text {
			text[i] = "00123456789.-"[random.IntN(13)]
		}
		got, ok := point.parseShort(string(text))
		if !ok {
			continue
		}
		read++
		want, err := strconv.ParseFloat(string(text), 64)
		withComma, _ := comma.parseShort(swapMarks.Replace(string(text)))
		if err != nil || math.Float64bits(got) != math.Float64bits(want) || withComma != want {
			t.Fatalf("%q is read as %v, and with a comma as %v; ParseFloat gives %v, %v", text, got, withComma, want, err)
		}
	}
	if read < 10_000 {
		t.Errorf("only %d numbers were read", read)
	}
}
