package doctest

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
)

var writeExample = flag.Bool("write-example", false, "write the files in docs/example again")

// exampleFiles simulates the network that the manual's examples use: four weeks of past readings
// with one gap, and two more days in which s03 fails.
func exampleFiles() map[string][]byte {
	const (
		sensors, pastSteps, newSteps = 12, 28 * 24, 2 * 24
		latitude, longitude          = 52.5, 13.4 // of the network's south-west corner
		metresPerDegree              = 111_195.0  // of latitude
	)
	all := sim.New(sensors, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(pastSteps + newSteps)
	for _, row := range all.Rows {
		for i, v := range row.Values {
			row.Values[i] = math.Round(10*v) / 10
		}
	}
	list := []byte("id,lat,lon\n")
	for _, s := range all.Sensors {
		north, east := s.Y/metresPerDegree, s.X/metresPerDegree/math.Cos(latitude*math.Pi/180)
		list = fmt.Appendf(list, "%s,%.4f,%.4f\n", s.ID, latitude+north, longitude+east)
	}
	past, recent := all.Fail(1, 100, 103).Fail(3, pastSteps+24, pastSteps+newSteps).Split(pastSteps)
	files := stationFiles()
	files["sensors.csv"], files["past.csv"], files["new.csv"] = list, past.CSV(), recent.CSV()
	return files
}

// stationFiles simulates three weeks of stations in hills, which measure temperature and humidity.
func stationFiles() map[string][]byte {
	const stations, steps = 16, 21 * 24
	temperature := sim.New(stations, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 2).Take(steps).OnHills()
	list, attributes := []byte("id,x,y,elevation\n"), sensor.AttributeTable(temperature.Sensors)
	for i, s := range temperature.Sensors {
		list = fmt.Appendf(list, "%s,%.0f,%.0f,%.0f\n", s.ID, s.X, s.Y, attributes[i][0])
	}
	return map[string][]byte{"stations.csv": list, "temperature.csv": temperature.CSV(), "humidity.csv": temperature.Humidity(2).CSV()}
}

func TestTheExampleFilesAreTheSimulatedNetwork(t *testing.T) {
	for name, want := range exampleFiles() {
		path := filepath.Join(root, "docs", "example", name)
		if *writeExample {
			check(t, os.WriteFile(path, want, 0o644))
		}
		if !bytes.Equal([]byte(read(t, path)), want) {
			t.Errorf("%s is not what the simulator gives; see the flag -write-example", path)
		}
	}
}
