package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func TestShardsThatReadOnlyTheirSubjectsGetTheUsedReadings(t *testing.T) {
	t.Parallel()
	const past, count = 200, 2
	all := hourly(12, past+30, 1)
	history, truth := all.Split(past)
	pastHumidity, humidity := all.Humidity(1).Split(past)
	run := func(keys string) []storage.Point {
		s := clusterSite(t, []string{testserver.StartNATS(t).URL}, shards(count))
		s.addNetwork("air", history, keys, "uses = 'damp'")
		s.addNetwork("damp", pastHumidity, keys, "uses = 'air'")
		s.join("a")
		s.publish("damp", humidity)
		s.publish("air", truth.Fail(3, 5, 30).Fail(8, 5, 30))
		return s.points("air", truth)
	}
	narrowed, whole := run("sensor_token = 3"), run("")
	if diff := cmp.Diff(whole, narrowed); diff != "" {
		t.Errorf("(-every subject +the shard's own)\n%.5000s", diff)
	}
	if p := whole[20*len(truth.Sensors)+3]; p.Method != "ekmc" {
		t.Errorf("%+v is not a model's estimate", p)
	}
}
