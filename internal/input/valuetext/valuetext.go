// Package valuetext reads what devices and agencies write in and beside a value: a unit, a quality flag,
// a detection limit or an error code. Files and messages share it.
package valuetext

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// Options say which values count as readings. The zero value suits clean data.
type Options struct {
	AcceptFlags []string   // if set, a value with another flag is no reading
	FlagColumn  string     // the column or key of the flags, if it has no usual name
	BelowLimit  BelowLimit // empty if the user has not chosen
	Unit        string     // if set, a value in another unit is no reading
}

// A Bound says that the true value lies beyond what can be measured.
type Bound int

// The bounds.
const (
	Exact Bound = iota
	Below
	Above
)

// Parts are the pieces of a text such as "<0.5 mg/l".
type Parts struct {
	Bound  Bound
	Number string // not parsed yet, since the decimal mark is the caller's to know; empty for a word such as ND
	Suffix string // a unit or a flag: see [Options.IsUnit]
}

var (
	valuePattern = regexp.MustCompile(`^(?:([<≤>≥])=?\s*)?([-+−]?[.,]?\d(?:[.,'’ \x{a0}\x{202f}]?\d)*(?:[eE][-+]?\d+)?)[\s\x{a0}\x{202f}]*([\pL°%‰℃℉*#?!(\[].{0,23})?$`)
	belowWords   = strings.Fields("nd bdl bql blq lod loq mdl dl rl ql lq ld nwg bg notdetected nondetect")
)

// Split takes a value's text apart. It reports false if the text has neither a number nor a word for "not detected".
func Split(text string) (Parts, bool) {
	text = strings.TrimSpace(text)
	m := valuePattern.FindStringSubmatch(text)
	if m == nil {
		return Parts{Bound: Below}, slices.Contains(belowWords, Simplify(text)) && !strings.ContainsAny(text, ">≥")
	}
	p := Parts{Number: m[2], Suffix: strings.Trim(m[3], "()[]")}
	switch m[1] {
	case "<", "≤":
		p.Bound = Below
	case ">", "≥":
		p.Bound = Above
	}
	return p, true
}

// BelowLimit says what a value under the detection limit counts as.
type BelowLimit string

// The choices. Unless it is AsMissing, a value above the upper limit counts as that limit.
const (
	AsMissing BelowLimit = "missing"
	AsZero    BelowLimit = "zero"
	AsHalf    BelowLimit = "half"
	AsLimit   BelowLimit = "limit"
)

// Value returns what a value beyond a limit counts as, which is NaN for no reading. The limit is NaN
// if the text gave none, as in ND. It reports false if nothing was chosen, or the choice needs the missing limit.
func (b BelowLimit) Value(bound Bound, limit float64) (v float64, ok bool) {
	switch {
	case bound == Exact:
		return limit, true
	case b == "" || b == AsMissing:
		return math.NaN(), b == AsMissing
	case bound == Below && b == AsZero:
		return 0, true
	case bound == Below && b == AsHalf:
		limit /= 2
	}
	return limit, !math.IsNaN(limit)
}
