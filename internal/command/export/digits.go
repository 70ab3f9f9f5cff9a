package export

import (
	"math"
	"strconv"
	"strings"
)

const (
	// A number with at most readingDigits significant digits is taken to be as it was read, and stays.
	readingDigits = 10
	// trustedDigits is how many digits the rounding errors of long sums leave alone.
	trustedDigits = 13
	// usualDigits are kept of any other number. An air pressure such as 1013.25 needs them.
	usualDigits = 6
	// widthDigits are kept of an interval's width, and so fix the decimals of its value and bounds.
	widthDigits = 2
	// shareDecimals show one hour of a year.
	shareDecimals = 4
)

// decimalsFor returns how many decimals show so many significant digits of a number. No digit before the point is dropped.
func decimalsFor(v float64, digits int) int {
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0
	}
	return max(digits-1-int(math.Floor(math.Log10(math.Abs(v)))), 0)
}

// fixed returns a number with at most so many decimals. It has no exponent, and is empty if it is not finite.
func fixed(v float64, decimals int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "-0" {
		return "0"
	}
	return text
}

// exactDecimals returns those of a number that has no error.
func exactDecimals(v float64) int {
	decimals := decimalsFor(v, readingDigits)
	if fixed(v, decimals) == fixed(v, decimalsFor(v, trustedDigits)) {
		return decimals
	}
	return decimalsFor(v, usualDigits)
}

// rounded returns an interval in the digits that its width justifies, and their decimals. The bounds are rounded
// outwards, since the truth is often exactly at one: a maximum that was measured, or a day's rain if its gap was dry.
func rounded(v interval) (_ interval, decimals int) {
	if !(v.lower < v.upper) {
		return v, exactDecimals(v.value)
	}
	decimals = min(decimalsFor(v.upper-v.lower, widthDigits), decimalsFor(max(math.Abs(v.lower), math.Abs(v.upper)), readingDigits))
	const slack = 1e-6 // of the last digit, so that a bound of 0.3 does not become 0.29
	scale := math.Pow10(decimals)
	return interval{math.Round(v.value*scale) / scale, math.Floor(v.lower*scale+slack) / scale, math.Ceil(v.upper*scale-slack) / scale}, decimals
}

// shareText writes 0 and 1 only for none and all.
func shareText(share float64) string {
	if 0 < share && share < 1 {
		least := math.Pow10(-shareDecimals)
		share = min(max(share, least), 1-least)
	}
	return fixed(share, shareDecimals)
}
