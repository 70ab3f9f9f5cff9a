package chart

import (
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"
)

func labels(ticks []plot.Tick) string {
	var all []string
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return strings.Join(all, ", ")
}

func TestTicksAreRound(t *testing.T) {
	start := time.Date(2026, 1, 5, 22, 0, 0, 0, time.UTC)
	for want, ticks := range map[string][]plot.Tick{
		"0, 5, 10, 15":                          roundTicks(-2.3, 15.2),
		"-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3":    roundTicks(-0.31, 0.32),
		"5 Jan 22:00, 5 Jan 23:00, 6 Jan 00:00": timeTicks(start, start.Add(2*time.Hour), time.Hour),
		"6 Jan 2026, 7 Jan 2026":                timeTicks(start, start.Add(48*time.Hour), 24*time.Hour),
	} {
		if got := labels(ticks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLinesBreakAtGaps(t *testing.T) {
	var samples []Sample
	for _, second := range []int64{10, 20, 30, 50, 70, 80} {
		samples = append(samples, Sample{Time: time.Unix(second, 0)})
	}
	found := runs(samples, 10*time.Second)
	if len(found) != 3 || len(found[0]) != 3 || found[1][0].Time.Unix() != 45 || found[1][1].Time.Unix() != 55 || len(found[2]) != 2 {
		t.Errorf("runs %v", found)
	}
}
