package table

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	intervalSeparator = regexp.MustCompile(` *(?:--|[-–—/~]| to | bis ) *`)
	shortEnd          = regexp.MustCompile(`^(?:\d\d?(?:[:.]\d\d)*(?: ?[AaPp][Mm])?|PT?\d\w+)$`) // a time of day, or a duration such as PT1H
	clockRange        = regexp.MustCompile(`^(.*[ T](\d\d?)(?::(\d\d))?(?::\d\d)?) ?-(\d\d?)(?::(\d\d))?(?::\d\d)?$`)
)

// intervalStart returns the start of an interval such as "2026-01-31 13:00 - 14:00".
func intervalStart(text string) (start string, found bool) {
	const longest = 100 // more than any two times need; it bounds the work on a cell of prose
	if len(text) > longest {
		return "", false
	}
	for _, at := range intervalSeparator.FindAllStringIndex(text, -1) {
		start, end := text[:at[0]], text[at[1]:]
		end, _, _ = strings.Cut(end, " (")
		if isDate(start) && (isDate(end) || shortEnd.MatchString(end) && (end[0] == 'P' || !isBareDate(start))) {
			return start, true
		}
	}
	return "", false
}

// cutClockRanges drops the ends from times such as "2026-01-31 05:00-06:00". One of these alone
// reads as a time with an offset. They are intervals if their ends differ while their lengths do
// not, or if an end is too large for an offset.
func cutClockRanges(timestamps []timestamp) {
	const day, largestOffset = 24 * 60, 12 * 60 // minutes
	minutes := func(hour, minute string) int {
		h, _ := strconv.Atoi(hour)
		m, _ := strconv.Atoi(minute) // 0 if there is none
		return 60*h + m
	}
	var starts []string
	ends, lengths, latest := map[int]bool{}, map[int]bool{}, 0
	for _, s := range timestamps {
		m := clockRange.FindStringSubmatch(s.text)
		if m == nil {
			return
		}
		start, end := minutes(m[2], m[3]), minutes(m[4], m[5])
		ends[end], lengths[(end-start+day)%day] = true, true
		starts, latest = append(starts, m[1]), max(latest, end)
	}
	if latest > largestOffset || len(ends) > 1 && len(lengths) == 1 {
		for i, start := range starts {
			timestamps[i].text = start
		}
	}
}
