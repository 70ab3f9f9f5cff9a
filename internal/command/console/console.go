// Package console has what the commands share for printing: lines, columns, JSON and progress.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Linef prints a line for a person. It ignores an error, as there is nowhere left to report one.
func Linef(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }

// Align lines up the tab-separated cells of a text, with so many spaces between the columns.
func Align(text string, spaces int) string {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, spaces, ' ', 0)
	_, _ = io.WriteString(w, text) // a strings.Builder cannot fail
	_ = w.Flush()
	return aligned.String()
}

// Number gives three significant digits, or all the digits before the point if those are more.
func Number(v float64) string {
	if math.Abs(v) >= 100 {
		return strconv.FormatFloat(math.Round(v), 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// JSON prints a value, indented.
func JSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
