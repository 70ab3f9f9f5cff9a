package status

import (
	"fmt"
	"math"
	"strings"

	"ekmcd/window"
)

// A chart is a series as SVG paths, in a box of 600 by 240.
type chart struct {
	Measured, Estimated, Band, Suspect string
	Low, High, From, To                string
}

func newChart(series []Sample, grid window.Grid) *chart {
	if len(series) == 0 {
		return nil
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range series {
		low, high = min(low, float64(s.lower), float64(s.upper)), max(high, float64(s.lower), float64(s.upper))
	}
	first, last := series[0].step, series[len(series)-1].step
	at := func(s Sample, v float32) string {
		x := 50 + 540*float64(s.step-first)/float64(max(last-first, 1))
		return fmt.Sprintf("%.1f %.1f", x, 210-200*(float64(v)-low)/max(high-low, 1e-30))
	}

	var measured, estimated, band, suspect strings.Builder
	for i, s := range series {
		before := series[max(i-1, 0)]
		if s.step-before.step > 1 {
			before = s
		}
		line := &measured
		if s.imputed || before.imputed {
			line = &estimated
			fmt.Fprintf(&band, "M%sL%sL%sL%sZ", at(before, before.upper), at(s, s.upper), at(s, s.lower), at(before, before.lower))
		}
		fmt.Fprintf(line, "M%sL%s", at(before, before.Value), at(s, s.Value))
		if s.suspect {
			fmt.Fprintf(&suspect, "M%sh0", at(s, s.Value))
		}
	}
	return &chart{
		measured.String(), estimated.String(), band.String(), suspect.String(),
		fmt.Sprintf("%.4g", low), fmt.Sprintf("%.4g", high), stamp(grid.Start(first)), stamp(grid.Start(last)),
	}
}
