package engine_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"

	"ekmcd/internal/engine"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// A model whose members have lost their weights stands in for one with a bug.
func TestAPanicInAModelIsContained(t *testing.T) {
	r, after := withModel(t)
	open := r.checkpoint()
	e, err := engine.Restore(settings(), r.sensors, func(name string) (io.ReadCloser, error) {
		part, err := open(name)
		if !strings.HasPrefix(name, "model-") {
			return part, err
		}
		var m stateformat.ModelV2
		var broken bytes.Buffer
		r.check(stateformat.Read(part, &m))
		m.Core.Members[0].Readouts = nil
		return io.NopCloser(&broken), stateformat.Write(&broken, &m)
	})
	r.check(err)
	var logged bytes.Buffer
	methods := map[string]int{}
	d := engine.NewDriver(e, func(_ context.Context, points []storage.Point) error {
		for _, p := range points {
			if p.Sensor == r.sensors[0].ID && p.Measurement == "air" {
				methods[p.Method]++
			}
		}
		return nil
	}, slog.New(slog.NewTextHandler(&logged, nil)))
	defer d.Close()
	for reading := range after.Readings() {
		r.check(d.Add(t.Context(), reading, stored))
	}
	if len(methods) != 1 || methods["regression"] != len(after.Rows) {
		t.Errorf("the hidden sensor's estimates were made by %v", methods)
	}
	if got := d.Status().Failed; got < uint64(len(after.Rows)) {
		t.Errorf("%d failures were counted in %d steps", got, len(after.Rows))
	}
	if got := strings.Count(logged.String(), "sensor="+r.sensors[0].ID); got != 1 {
		t.Errorf("the failure was logged %d times:\n%s", got, &logged)
	}
}
