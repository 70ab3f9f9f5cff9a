package page

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"ekmcd/internal/daemon/status"
)

// formats are the templates' functions.
var formats = template.FuncMap{
	"ago": ago, "age": age, "stamp": stamp, "link": link, "owner": owner, "percent": percent, "whole": whole, "hasStored": hasStoredError,
	"count":    func(n uint64) string { return fixed(float64(n), 0) },
	"error":    func(v float64) string { return significant(v, 3) },
	"bias":     func(bias, err float64) string { return fixed(bias, decimalsFor(err, 3)) },
	"value":    value,
	"interval": interval,
	"marked":   markedValue,
}

var english = message.NewPrinter(language.English)

// fixed writes a number with commas between its thousands.
func fixed(v float64, decimals int) string {
	if math.Abs(v) >= 1e15 || decimals > 12 {
		return fmt.Sprintf("%.4g", v)
	}
	if math.Round(v*math.Pow10(decimals)) == 0 {
		v = 0 // not −0
	}
	return english.Sprintf(fmt.Sprintf("%%.%df", decimals), v)
}

func whole(n int) string { return fixed(float64(n), 0) }

// decimalsFor returns how many decimals show so many digits of a number.
func decimalsFor(v float64, digits int) int {
	if v == 0 {
		return 0
	}
	return max(digits-1-int(math.Floor(math.Log10(math.Abs(v))+1e-9)), 0)
}

func significant(v float64, digits int) string { return fixed(v, decimalsFor(v, digits)) }

// reading writes a measured value as it was sent, and one that looks computed, such as a mean, with seven digits.
func reading(v float64) string {
	const mostSent = 12 // digits, as of a meter's total
	digits := 7
	if mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e"); len(mantissa) <= mostSent+len(".") {
		digits = max(digits, len(mantissa)-len("."))
	}
	text := significant(v, digits)
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// value writes an estimate with the decimals that its interval allows.
func value(v, lower, upper float64) string {
	if lower == upper {
		return reading(v)
	}
	return fixed(v, decimalsFor(upper-lower, 2))
}

// interval returns "" for a measured value.
func interval(lower, upper float64) string {
	if lower == upper {
		return ""
	}
	return value(lower, lower, upper) + " to " + value(upper, lower, upper)
}

// markedValue writes a point's value, with ≈ before an estimate. No point is "".
func markedValue(s status.Sample) string {
	if s.Time.IsZero() {
		return ""
	} else if s.Imputed {
		return "≈ " + value(s.Value, s.Lower, s.Upper)
	}
	return value(s.Value, s.Lower, s.Upper)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func owner(member string) string { return cmp.Or(member, "nobody") }

// stamp writes a time on a zone's clock, with seconds only if it has any. The zero time is "".
func stamp(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	layout := "2006-01-02 15:04 MST"
	if t.Second() != 0 || t.Nanosecond() != 0 {
		layout = "2006-01-02 15:04:05.999 MST"
	}
	return t.In(zone).Format(layout)
}

// ago writes a time of the wall clock in UTC, and how long ago that was.
func ago(t time.Time) string {
	return t.UTC().Format(time.DateTime) + " UTC, " + age(t)
}

func age(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Minute:
		return "ahead of the daemon's clock"
	case since < time.Minute:
		return "under a minute ago"
	case since < 2*time.Hour:
		return fmt.Sprintf("%d min ago", since/time.Minute)
	case since < 2*day:
		return fmt.Sprintf("%d hours ago", since/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", since/day)
	}
}
