package export

import (
	"strconv"

	"ekmcd/imputer"
	"ekmcd/internal/stored"
)

func (e *exporter) writeHeader() {
	if e.Per == Step {
		e.out.words("time", "sensor", "value", "lower", "upper", "measured", "method", "excluded", "suspect", "count")
	} else {
		e.out.words(string(e.Per), "sensor")
	}
	if e.Per != Step || e.Settings.Kind == imputer.Counter {
		for _, s := range e.Statistics {
			e.out.words(string(s), string(s)+"_lower", string(s)+"_upper")
		}
	}
	if e.Per != Step {
		e.out.words("measured", "estimated", "missing", "excluded", "suspect", "steps", "from", "to")
	}
	e.out.endRow()
}

func (e *exporter) writeRow(id string, s *summary) {
	complete := s.known == e.period.count()
	if e.Per == Step {
		complete = s.points > 0
		e.writeStep(id, s)
	} else {
		e.writePeriod(id, s)
	}
	e.out.endRow()
	e.result.Rows++
	if !complete {
		e.result.Incomplete++
	}
}

func (e *exporter) writeStep(id string, s *summary) {
	out, p := e.out, s.last
	out.time(e.Settings.Grid.Start(e.period.first))
	out.text(id)
	switch {
	case s.points == 0:
		out.words("", "", "", "0", "missing", "", "", "")
	case e.Settings.Kind == imputer.Direction && p.Lower != p.Upper:
		out.arc(unwound(p))
	default:
		out.interval(interval{p.Value, p.Lower, p.Upper})
	}
	if s.points > 0 {
		out.share(1 - p.EstimatedShare)
		out.text(p.Method)
		out.words(strconv.FormatBool(p.Excluded), strconv.FormatBool(p.Suspect), countText(p))
	}
	if e.Settings.Kind == imputer.Counter {
		out.interval(s.statistic(imputer.Counter, Gain))
	}
}

// countText is empty for a count that is unknown. A reading that was restored without one has 0.
func countText(p stored.Point) string {
	if p.Count == stored.NoCount || p.Count == 0 && !p.Imputed {
		return ""
	}
	return strconv.Itoa(p.Count)
}

// writePeriod gives shares of the whole period, even if only a part is exported. So half a month is never all measured.
func (e *exporter) writePeriod(id string, s *summary) {
	out, grid, kind := e.out, e.Settings.Grid, e.Settings.Kind
	out.words(e.period.name)
	out.text(id)
	for _, which := range e.Statistics {
		if kind == imputer.Direction {
			out.arc(s.statistic(kind, which))
		} else {
			out.interval(s.statistic(kind, which))
		}
	}
	steps, known := float64(e.period.count()), float64(s.known)
	for _, part := range []float64{known - s.estimated, s.estimated, steps - known, s.excluded, s.suspect} {
		out.share(part / steps)
	}
	out.words(strconv.FormatInt(e.period.count(), 10))
	out.time(grid.Start(max(e.period.first, e.wanted.first)))
	out.time(grid.Start(min(e.period.end, e.wanted.end)))
}
