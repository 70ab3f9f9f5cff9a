package valuetext

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// ProbeReset is what a DS18B20 temperature probe reports before its first measurement. It is also an ordinary humidity or speed.
const ProbeReset = 85

// CodeFactor is how many times as far from zero as the other readings a code must be. A real peak
// has lesser readings around it, and 2 still finds 85 among temperatures of up to 42 °C.
const CodeFactor = 2

// LeastRareCode divides the positive codes. Those below it, such as 99 and 255, are everyday values too.
const LeastRareCode = 999

// absoluteZero in °C is what a thermistor with an open circuit gives.
const absoluteZero = -273.15

// leastFillValue is less than the fill values of data formats (1e20, 1e30, 9.97e36, 3.4e38), and more than any counter reaches.
const leastFillValue = 1e19

// otherCodes are the codes that are not a repeated digit, without their signs: those of loggers, and the ends
// of 16-bit and 32-bit integers, also as tenths and hundredths.
var otherCodes = []float64{
	6999, 7999, 9998, 32766, 32767, 32768, 3276.7, 3276.8, 327.67, 327.68, 65534, 65535, 6553.5, 655.35, 2147483647, 2147483648, 4294967295,
}

// IsCode reports whether devices or agencies commonly write this number for no reading. Many such numbers
// can be real too, so the caller must compare it with the other readings.
func IsCode(v float64) bool {
	size := math.Abs(v)
	switch {
	case size < 99:
		return v == ProbeReset
	case size >= leastFillValue || v == -127 || v == -128 || v == 255 || v == -196.6 || v == absoluteZero || slices.Contains(otherCodes, size):
		return true
	case int64(size)%100 != 99 && int64(size)%1000 != 888 && int64(size)%1000 != 777:
		return false
	}
	digits := strconv.FormatFloat(size, 'f', -1, 32) // 32 bits, so that 999.9000244 is 999.9
	return strings.Trim(digits, digits[:1]+".") == ""
}

// IsCertainCode reports whether a number is a code that needs no comparison, because hardly any quantity has that value.
func IsCertainCode(v float64) bool {
	return v >= leastFillValue || v <= -999 && IsCode(v)
}
