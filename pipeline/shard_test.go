package pipeline

import (
	"log/slog"
	"testing"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/input/config"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

func TestOneShardAnswersForARefusal(t *testing.T) {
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
			n := &network{shard: &shard{Shard: cluster.Shard{Index: index, Count: 2}, owners: map[string]int{"west": 0, "east": 1}}}
			n.Decoder = payload.NewDecoder(payload.Options{SensorToken: c.token})
			if got := n.answersFor(c.sensor, c.subject); got != (index == c.want) {
				t.Errorf("%+v: shard %d says %v", c, index, got)
			}
		}
	}
}

func TestAReloadMayNotMoveASensorToAnotherShard(t *testing.T) {
	listed := config.Network{Sensors: []sensor.Sensor{{ID: "west"}, {ID: "east", X: 100}}}
	for x, taken := range map[float64]bool{40: true, 60: false} {
		n := &network{name: "air", shard: &shard{}}
		n.shard.layout.Store(new(cluster.NewLayout(listed.Sensors, 2)))
		n.shard.whole.Store(&listed)
		next := map[string]config.Network{"air": {Sensors: []sensor.Sensor{{ID: "west", X: x}, {ID: "east", X: 100}, {ID: "new", X: 90}}}}
		(&daemon{networks: []*network{n}, log: slog.New(slog.DiscardHandler)}).refuseStrays(next)
		if _, got := next["air"]; got != taken {
			t.Errorf("moved to %v m: taken is %v", x, got)
		}
	}
}
