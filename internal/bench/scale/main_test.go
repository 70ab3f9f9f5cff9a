package main

import (
	"log"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	if _, err := testserver.Influxd(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestEveryFigureIsMeasuredOnATinyNetwork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the command reads /proc")
	}
	b, dir, series := &bench{T: t}, t.TempDir(), simulate(5).Take(60)
	train, readings := series.Split(50)
	files := []string{
		b.write(dir, "sensors.csv", series.SensorsCSV()), b.write(dir, "train.csv", train.CSV()), b.write(dir, "readings.csv", readings.Fail(0, 2, 5).CSV()),
	}
	o := options{sensors: 20, history: 200, young: 2, backlog: 3, steps: 2, rows: 20, runs: 1, shardCounts: []int{2}, lease: 5 * time.Second, files: strings.Join(files, ","), peer: `cp "$READINGS" "$OUT"`}
	var printed strings.Builder
	run(t, o, []string{"daemon", "growth", "rows", "peer", "shards", "shares"}, &printed)
	out := printed.String()
	for _, want := range []string{` 2 models`, `drain +-?\d+\.\d+ of`, `(steady|retraining) +step \d+\.\d+ times`, `memory +[1-9]\d* MiB`, `time \d+\.\d \(`, `CPU per step \S+, memory \d`, `time \d+\.\d+ of the peer`, `2: reads \d+ messages`, `1: 100.0% of the messages`} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}
