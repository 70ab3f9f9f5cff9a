package advise

import (
	"fmt"
	"strconv"
	"strings"

	"ekmcd/internal/command/console"
)

// String returns the advice as tables to read.
func (a Advice) String() string {
	var parts []string
	if len(a.Remove) > 0 {
		rows := []string{"sensor\tMAE\tof its variation\tnearest that stays"}
		for _, r := range a.Remove {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%.0f%%\t%s", r.Sensor, console.Number(r.MAE), 100*r.Share, r.where()))
		}
		parts = append(parts, section("Easiest to do without (measured, with all of them dark for the last 30% of the steps):", rows))
	}
	if len(a.Add) > 0 {
		rows := []string{"x\ty"}
		if a.Add[0].Lat != nil {
			rows[0] = "lat\tlon"
		}
		rows[0] += "\tnearest sensor\tMAE there now\terror would fall by"
		for _, s := range a.Add {
			first, second := s.X, s.Y
			if s.Lat != nil {
				first, second = s.Lat, s.Lon
			}
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%.0f%% within %s",
				plain(*first), plain(*second), s.where(), console.Number(s.Error), 100*s.Fall, length(s.Radius)))
		}
		parts = append(parts, section("Best new sites (what a kriging model expects, not a measurement):", rows))
	}
	if len(a.PassedOver) > 0 {
		const most = 20 // fits a screen
		var rows []string
		for _, p := range a.PassedOver[:min(len(a.PassedOver), most)] {
			rows = append(rows, p.Sensor+"\t"+p.Reason+": "+p.Detail)
		}
		if more := len(a.PassedOver) - most; more > 0 {
			rows = append(rows, fmt.Sprintf("and %d more, which --json lists", more))
		}
		parts = append(parts, section("Neither judged nor relied on:", rows))
	}
	if len(a.Notes) > 0 {
		parts = append(parts, strings.Join(a.Notes, "\n")+"\n")
	}
	return strings.Join(parts, "\n")
}

func section(title string, rows []string) string {
	return console.Align(title+"\n  "+strings.Join(rows, "\n  ")+"\n", 3)
}

func (n Nearest) where() string { return n.ID + ", " + length(n.Distance) }

func length(metres float64) string {
	if metres < 1000 {
		return plain(metres) + " m"
	}
	return console.Number(metres/1000) + " km"
}

func plain(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
