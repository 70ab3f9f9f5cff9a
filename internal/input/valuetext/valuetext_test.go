package valuetext

import (
	"math"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]Parts{
		"20.4 °C": {Exact, "20.4", "°C"}, "12µg/m³": {Exact, "12", "µg/m³"}, "45%": {Exact, "45", "%"}, "-1 234,5 m": {Exact, "-1 234,5", "m"},
		"1e3": {Exact, "1e3", ""}, "12.3E": {Exact, "12.3", "E"}, "12.3*": {Exact, "12.3", "*"}, "7 (e)": {Exact, "7", "e"},
		"< 0.5 mg/l": {Below, "0.5", "mg/l"}, ">=1000": {Above, "1000", ""}, "n.d.": {Below, "", ""}, "<LOD": {Below, "", ""},
	} {
		if got, ok := Split(text); !ok || got != want {
			t.Errorf("%q gives %+v, %v; want %+v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "warm", "2026-01-31", "12:30", "3-5", "<", ">LOQ"} {
		if got, ok := Split(text); ok {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestBelowLimit(t *testing.T) {
	for choice, want := range map[BelowLimit]float64{AsZero: 0, AsHalf: 2, AsLimit: 4} {
		below, _ := choice.Value(Below, 4)
		above, _ := choice.Value(Above, 9)
		_, withoutLimit := choice.Value(Below, math.NaN())
		if below != want || above != 9 || withoutLimit != (choice == AsZero) {
			t.Errorf("%s: <4 is %v, >9 is %v, ND is read: %v", choice, below, above, withoutLimit)
		}
	}
}

func TestSameUnit(t *testing.T) {
	for _, pair := range [][2]string{{"°C", "Cel"}, {"deg C", "℃"}, {"ug/m^3", "µg/m³"}, {"μg m⁻³", "UG/M3"}, {"mbar", "hPa"}, {"µS/cm", "uS/cm"}} {
		if !SameUnit(pair[0], pair[1]) || SameUnit(pair[0], "°F") || SameUnit(pair[0], "mg/m³") {
			t.Errorf("%q are compared wrongly", pair)
		}
	}
}

func TestIsCode(t *testing.T) {
	for _, v := range []float64{-9999, -999.9, -99, 99.99, float64(float32(999.9)), 99999, -8888, 32767, -32768, 65535, 6999, -127, 85, 1e30, 9.97e36} {
		if !IsCode(v) {
			t.Errorf("%v is no code", v)
		}
	}
	for _, v := range []float64{0, -1, 9, 100, 199, 999.5, 1000, 127, 1888, 1e12, math.NaN()} {
		if IsCode(v) {
			t.Errorf("%v is a code", v)
		}
	}
}
