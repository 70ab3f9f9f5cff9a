package console

import (
	"fmt"
	"io"
	"iter"
	"os"

	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// Progress returns a function that shows a percentage if w is a terminal, and otherwise does nothing.
// Whatever is printed next writes over the percentage.
func Progress(w io.Writer) func(done, total int) {
	file, _ := w.(*os.File)
	info, err := file.Stat()
	terminal, shown := err == nil && info.Mode()&os.ModeCharDevice != 0, -1
	return func(done, total int) {
		if percent := 100 * done / max(total, 1); terminal && percent != shown {
			shown = percent
			_, _ = fmt.Fprintf(w, "%3d%%\r", percent)
		}
	}
}

// WithProgress yields a table's readings, and shows on w how much of its time they have covered.
func WithProgress(w io.Writer, t *table.Table) iter.Seq[sensor.Reading] {
	show := Progress(w)
	first, last := t.Span()
	return func(yield func(sensor.Reading) bool) {
		for r := range t.Readings() {
			show(int(r.Time.Unix()-first.Unix()), int(last.Unix()-first.Unix()))
			if !yield(r) {
				return
			}
		}
	}
}
