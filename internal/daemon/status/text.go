package status

import (
	"strconv"
	"strings"
	"unicode"
)

// Quoted puts an id between quotes as it was written. Only what could control a terminal is escaped.
func Quoted(id string) string { return `"` + printable(id) + `"` }

// quotedList writes ids like ["a" "b"].
func quotedList(ids []string) string {
	quoted := make([]string, len(ids))
	for i, id := range ids {
		quoted[i] = Quoted(id)
	}
	return "[" + strings.Join(quoted, " ") + "]"
}

// printable escapes the characters that are not graphic, other than the joiners with which some scripts are spelt.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
