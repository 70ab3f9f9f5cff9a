package config

import (
	"slices"
	"strings"
	"testing"

	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

const shared = "[nats]\nservers = [\"nats://a\"]\n[influxdb]\nurl = \"http://b\"\n"

func TestReferenceShowsTheClustersDefaults(t *testing.T) {
	write, section := folder(t), clusterSection.FindString(reference(t))
	bare, shown := mustLoad(t, write(shared+"[cluster]\n"+network)), mustLoad(t, write(shared+strings.ReplaceAll(section, "\n# ", "\n")+network))
	if *bare.Cluster != *shown.Cluster || mustLoad(t, write(shared+network)).Cluster != nil {
		t.Errorf("%+v, want %+v", shown.Cluster, bare.Cluster)
	}
}

func TestAClusterNeedsServersToShare(t *testing.T) {
	_, err := Load(folder(t)("[cluster]\nshards = 99\n" + network))
	for _, want := range []string{"needs nats.servers", "needs influxdb.url", "has only"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v\nlacks %q", err, want)
		}
	}
}

func TestSubjectsOf(t *testing.T) {
	for _, c := range []struct {
		subject string
		place   int
		want    []string
	}{
		{"air.*", 0, nil},
		{"air.>", -1, nil},
		{"air.*.pm", -2, []string{"air.a.pm", "air.b//1.pm"}},
		{"air.a.*", 2, []string{"air.a.*"}},
		{"air.>", 3, []string{"air.*.a", "air.*.a.>", "air.*.b//1", "air.*.b//1.>"}},
		{"*.>", 1, []string{"a.>", "b//1.>"}},
	} {
		n := Network{Subjects: []string{c.subject}, Decoder: payload.NewDecoder(payload.Options{Format: payload.JSON, SensorToken: c.place})}
		if got := slices.Concat(n.SubjectsOf([]sensor.Sensor{{ID: "a"}, {ID: "b.1"}, {ID: "*"}, {ID: ">"}, {ID: "c d"}})...); !slices.Equal(got, c.want) {
			t.Errorf("%s, token %d: %v, want %v", c.subject, c.place, got, c.want)
		}
	}
}
