package page

import (
	"math"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/stored"
	"ekmcd/window"
)

func texts(ticks []tick) (all []string) {
	for _, t := range ticks {
		all = append(all, t.Text)
	}
	return all
}

func TestNumbersAreWrittenAsPeopleRead(t *testing.T) {
	for _, c := range [][2]string{
		{reading(101325), "101,325"}, {reading(1013.25), "1,013.25"}, {reading(0), "0"}, {reading(1200), "1,200"}, {reading(-0.1 - 0.2), "-0.3"},
		{reading(10_401_967.83), "10,401,967.83"}, {reading(1.0 / 3), "0.3333333"}, {reading(float64(float32(0.1))), "0.1"},
		{age(time.Now().Add(time.Hour)), "ahead of the daemon's clock"},
		{stepsFrom(time.UnixMilli(1500).UTC(), 100*time.Millisecond, 3).To(), "1970-01-01T00:00:01.7"},
		{reading(1e20), "1e+20"}, {value(12.3456, 11.1, 13.9), "12.3"}, {interval(-0.001, 2.5), "0.0 to 2.5"}, {interval(3, 3), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestValueAxesHaveRoundTicks(t *testing.T) {
	for ends, want := range map[[2]float64][]string{
		{101_310, 101_390}: {"101,300", "101,320", "101,340", "101,360", "101,380", "101,400"},
		{-0.03, 0.05}:      {"-0.04", "-0.02", "0.00", "0.02", "0.04", "0.06"},
		{0, 0}:             {"-1.0", "-0.5", "0.0", "0.5", "1.0"},
	} {
		if got := texts(newValueAxis(ends[0], ends[1]).Ticks); !slices.Equal(got, want) {
			t.Errorf("%v has the ticks %q, want %q", ends, got, want)
		}
	}
}

func stepsFrom(from time.Time, step time.Duration, steps int64) stepRange {
	grid := window.Grid{Step: step}
	return stepRange{first: grid.Index(from), last: grid.Index(from) + steps - 1, grid: grid, zone: from.Location()}
}

func TestTimeTicksFollowTheNetworksClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	from := time.Date(2026, 3, 28, 17, 0, 0, 0, berlin) // the clocks change that night
	for _, c := range []struct {
		step  time.Duration
		steps int64
		want  []string
	}{
		{time.Hour, 24, []string{"18:00", "29 Mar", "06:00", "12:00"}},
		{time.Hour, 100, []string{"29 Mar", "30 Mar", "31 Mar", "1 Apr"}},
		{time.Second, 16, []string{"17:00:00", "17:00:05", "17:00:10", "17:00:15"}},
		{day, 365, []string{"May 2026", "Jul 2026", "Sep 2026", "Nov 2026", "Jan 2027", "Mar 2027"}},
		{time.Hour, 1, []string{"17:00"}},
	} {
		if got := texts(timeTicks(stepsFrom(from, c.step, c.steps))); !slices.Equal(got, c.want) {
			t.Errorf("%d steps of %v have the ticks %q, want %q", c.steps, c.step, got, c.want)
		}
	}
}

func TestAnErrorCodeDoesNotFlattenTheChart(t *testing.T) {
	low, high := extent([]stepRow{
		{Point: stored.Point{Value: 10, Lower: 9, Upper: 12}, Sent: math.NaN()},
		{Point: stored.Point{Value: -9999, Lower: -9999, Upper: -9999, Suspect: true, Expected: 11}, Sent: math.NaN()},
	})
	if low != 9 || high != 12 {
		t.Errorf("the chart runs from %v to %v", low, high)
	}
}

func TestADirectionsIntervalThroughNorthIsTwoAreas(t *testing.T) {
	r := stepsFrom(time.Unix(0, 0), time.Hour, 1)
	c := newChart([]stepRow{{Point: stored.Point{Value: 0, Lower: 270, Upper: 90, Imputed: true}, Sent: math.NaN()}}, r, true)
	if want := "M0 0H100V25H0ZM0 75H100V100H0Z"; c.Intervals != want {
		t.Errorf("got %s, want %s", c.Intervals, want)
	}
}
