package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// A mark is a file's decimal mark. The other one, a space or an apostrophe may group thousands.
type mark string

const (
	point mark = "point"
	comma mark = "comma"
)

// maxValue is the largest magnitude that the engine admits.
const maxValue = 1e30

var (
	grouped   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$`)
	swapMarks = strings.NewReplacer(",", ".", ".", ",")
	ungroup   = strings.NewReplacer(",", "", " ", "")
	toASCII   = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ")
)

func (m mark) parse(cell string) (float64, bool) {
	v, ok := m.parseAnySize(cell)
	return v, ok && math.Abs(v) <= maxValue
}

// parseAnySize also reads the finite numbers that are too large for the engine.
func (m mark) parseAnySize(cell string) (float64, bool) {
	if v, ok := m.parseShort(cell); ok {
		return v, true
	}
	if m == comma {
		cell = swapMarks.Replace(cell)
	}
	v, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		cell = toASCII.Replace(cell)
		if grouped.MatchString(cell) {
			cell = ungroup.Replace(cell)
		}
		v, err = strconv.ParseFloat(cell, 64)
	}
	return v, err == nil && math.Abs(v) <= math.MaxFloat64
}

// parseShort reads a number such as -12.5, of up to eight bytes after its sign, faster than ParseFloat.
// Its digits and the power of ten are exact as floats, so the division rounds as ParseFloat does.
func (m mark) parseShort(cell string) (float64, bool) {
	separator := byte('.')
	if m == comma {
		separator = ','
	}
	text, negative := strings.CutPrefix(cell, "-")
	if text == "" || len(text) > len(powersOfTen) {
		return 0, false
	}
	var digits, decimals int
	for i := range len(text) {
		switch c := text[i]; {
		case '0' <= c && c <= '9':
			digits = 10*digits + int(c-'0')
		case c == separator && decimals == 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	v := float64(digits) / powersOfTen[decimals]
	if negative {
		v = -v
	}
	return v, true
}

// format writes the shortest digits that read back as v.
func (m mark) format(v float64) string {
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if m == comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

// chooseMark finds the first number in some columns that can be read only one way.
func (s *csvFile) chooseMark(columns []int) (mark, error) {
	if s.Decimal != "" {
		return s.givenMark(columns), nil
	}
	var ambiguous error
	for r, err := range s.body() {
		if err != nil {
			return "", err
		}
		for _, column := range columns {
			cell := r.cell(column)
			if !strings.ContainsAny(cell, ".,") || s.declaredMissing(cell) {
				continue
			}
			if !isNumber(cell) {
				parts, _ := valuetext.Split(cell)
				cell = parts.Number
			}
			withPoint, pointOK := point.parse(cell)
			withComma, commaOK := comma.parse(cell)
			switch {
			case pointOK && !commaOK:
				return point, nil
			case commaOK && !pointOK:
				return comma, nil
			case pointOK && withPoint != withComma && ambiguous == nil && (s.delimiter != ',' || strings.Contains(cell, ",")):
				ambiguous = s.errorf(r.line, "%q may be %v or %v; set %s to point or comma", cell, withPoint, withComma, s.name("decimal"))
			}
		}
	}
	return point, ambiguous
}

var usualMissing = strings.Fields("na n/a #n/a n.a. nan null none nil missing undefined unknown unavailable - -- --- – — . ?")

func isMissing(cell string) bool {
	return cell == "" || slices.Contains(usualMissing, strings.ToLower(cell))
}

func (s *csvFile) declaredMissing(cell string) bool {
	return slices.ContainsFunc(s.Missing, func(marker string) bool { return strings.EqualFold(marker, cell) })
}

// paddedWithFlag matches a whole number with leading zeros, a comma and one character, as NOAA's hourly files have.
var paddedWithFlag = regexp.MustCompile(`^[-+]?0\d{3,},\w$`)

// hasFlagsAfterComma reports whether the digit after a value's comma is a quality flag and not a decimal.
func (t *Table) hasFlagsAfterComma() (bool, error) {
	accepts := len(t.Values.AcceptFlags) > 0
	if mark(t.Decimal) == comma || mark(t.Decimal) == point && accepts {
		return mark(t.Decimal) == point, nil
	}
	for _, r := range t.head() {
		for _, column := range t.valueColumns {
			text := r.cell(column)
			if !strings.Contains(text, ",") || !paddedWithFlag.MatchString(text) || t.delimiter != ',' && text[0] == '0' {
				continue
			}
			if accepts || mark(t.Decimal) == point {
				return true, nil
			}
			return false, t.errorf(r.line, "%q may be a whole number and a quality flag, or have a decimal comma; list the flags of good readings with %s, or set %s to comma",
				text, t.name("accept-flags"), t.name("decimal"))
		}
	}
	return false, nil
}

var sexagesimal = regexp.MustCompile(`^([-+NSEW]?) ?([\d.]+) ?[°º]? ?(?:([\d.]+) ?['′’] ?(?:([\d.]+) ?(?:["″”]|'')?)?)? ?([NSEW]?)$`)

// degrees reads an angle such as -3.5, 3,5 W or 3°30'00"W. The hemispheres are "NS" or "EW".
func degrees(cell, hemispheres string) (float64, bool) {
	cell = strings.NewReplacer(",", ".", "\u2212", "-").Replace(cell)
	if v, ok := point.parse(cell); ok {
		return v, true
	}
	m := sexagesimal.FindStringSubmatch(strings.ToUpper(cell))
	if m == nil {
		return 0, false
	}
	var total float64
	for i, part := range m[2:5] {
		v, ok := point.parse("0" + part)
		if !ok || i > 0 && v >= 60 {
			return 0, false
		}
		total += v / math.Pow(60, float64(i))
	}
	switch m[1] + m[5] {
	case "", "+", hemispheres[:1]:
		return total, true
	case "-", hemispheres[1:]:
		return -total, true
	}
	return 0, false
}
