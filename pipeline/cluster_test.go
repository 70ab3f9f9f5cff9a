package pipeline

import (
	"log/slog"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

var westAndEast = []sensor.Sensor{{ID: "west"}, {ID: "east", X: 100}}

func TestOneShardReportsARefusal(t *testing.T) {
	for _, c := range []struct {
		token           int
		sensor, subject string
		want            int
	}{
		{2, "", "air.east", 1},
		{2, "", "air.west", 0},
		{2, "", "air.unlisted", 0},
		{0, "", "air.east", 0},
		{0, "east", "air.west", 1},
		{0, "unlisted", "air.east", 0},
	} {
		for index := range 2 {
			s := shard{Term: &cluster.Term{Shard: cluster.Shard{Index: index, Count: 2}}, layout: cluster.NewLayout(westAndEast, 2), halo: 1}
			own := s.share(config.Network{Sensors: westAndEast, Decoder: payload.NewDecoder(payload.Options{SensorToken: c.token})})
			if got := own.reports(c.sensor, c.subject); got != (index == c.want) {
				t.Errorf("%+v: shard %d says %v", c, index, got)
			}
		}
	}
}

func TestAReloadMayNotMoveASensorToAnotherShard(t *testing.T) {
	m := membership{daemon: &daemon{log: slog.New(slog.DiscardHandler)}}
	air := config.Network{Settings: engine.Defaults("air", time.Hour), Sensors: westAndEast}
	m.addNetwork(air, "1")
	m.layouts.Store(&map[string]cluster.Layout{"air": cluster.NewLayout(westAndEast, 2)})
	for x, taken := range map[float64]bool{40: true, 60: false} {
		air.Sensors = []sensor.Sensor{{ID: "west", X: x}, {ID: "east", X: 100}, {ID: "new", X: 90}}
		if got := m.checkShardsKept(air) == nil; got != taken {
			t.Errorf("moved to %v m: taken is %v", x, got)
		}
	}
}
