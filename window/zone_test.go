package window_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"ekmcd/window"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestLocalDaysAtClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone, start string
		hours       float64
	}{
		{"Europe/Berlin", "2025-03-30T00:00:00+01:00", 23},
		{"Europe/Berlin", "2025-10-26T00:00:00+02:00", 25},
		{"Australia/Lord_Howe", "2025-04-06T00:00:00+11:00", 24.5},
		{"America/St_Johns", "2025-03-09T00:00:00-03:30", 23},
		{"America/Santiago", "2025-09-07T01:00:00-03:00", 23}, // no midnight
		{"America/Santiago", "2025-04-05T00:00:00-03:00", 25},
		{"America/Havana", "2025-11-02T00:00:00-04:00", 25}, // two midnights
	} {
		g := window.Grid{Step: 24 * time.Hour}.In(zone(t, c.zone))
		start, _ := time.Parse(time.RFC3339, c.start)
		step := g.Index(start)
		if from, to := g.Start(step), g.Start(step+1); !from.Equal(start) || to.Sub(from).Hours() != c.hours {
			t.Errorf("%+v: the day is from %v to %v", c, from, to)
		}
	}
}

// Walks over clock changes. The step of a time must be that of the latest time that the clocks have shown so far.
func TestLocalStepsFollowTheClocks(t *testing.T) {
	const tick = 15 * time.Minute
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{
		"Europe/Berlin", "Europe/Dublin", "America/New_York", "America/St_Johns", "America/Santiago", "America/Havana",
		"America/Nuuk", "Australia/Adelaide", "Australia/Lord_Howe", "Pacific/Chatham", "Africa/Casablanca",
	} {
		z := zone(t, name)
		for range 60 {
			hours := []int{2, 3, 6, 12, 24, 24, 48, 168}[random.IntN(8)]
			clocks := window.Grid{Step: time.Duration(hours) * time.Hour, Offset: time.Duration(random.IntN(2)*random.IntN(4*hours)) * tick}
			g := clocks.In(z)
			_, change := time.Date(2012+random.IntN(11), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, z).ZoneBounds()
			from := change.Add(-48 * time.Hour)
			want := g.Index(from.Add(-tick))
			for at := from; at.Before(change.Add(48 * time.Hour)); at = at.Add(tick) {
				_, ahead := at.In(z).Zone()
				shown := clocks.Index(at.Add(time.Duration(ahead) * time.Second))
				starts := shown > want
				if starts {
					want++
				}
				if g.Index(at) != want || g.Start(want).Equal(at) != starts || starts && g.Index(at.Add(-1)) != want-1 {
					t.Fatalf("%s, %v + %v: %v is in step %d, want %d, which starts at %v", name, g.Step, g.Offset, at, g.Index(at), want, g.Start(want))
				}
			}
		}
	}
}

func TestGridsOfOneZoneAreEqual(t *testing.T) {
	g := window.Grid{Step: 24 * time.Hour}
	first, again := g.In(zone(t, "Europe/Berlin")), g.In(zone(t, "Europe/Berlin"))
	if first != again || first == g || first == g.In(zone(t, "Europe/London")) || first.In(time.UTC) != g || g.Zone() != time.UTC {
		t.Error("grids must be equal if, and only if, their zones have the same name")
	}
}
