package pipeline

import (
	"testing"

	"ekmcd/internal/cluster"
	"ekmcd/internal/payload"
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
