//go:build unix

package engine_test

import (
	"bytes"
	"context"
	"flag"
	"io"
	"log/slog"
	"runtime/pprof"
	"syscall"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

var (
	benchSensors   = flag.Int("sensors", 1000, "in the network of BenchmarkDrain")
	benchHistory   = flag.Int("history", 1000, "steps of its first history")
	benchDarkEvery = flag.Int("dark-every", 10, "one in so many of its sensors is dark")
)

// An outage is a network in which some sensors went dark when its first history ended.
type outage struct {
	*testing.B
	network  *sim.Network
	settings engine.Settings
	stored   time.Time
}

// BenchmarkDrain gives a restored engine a backlog, without NATS and InfluxDB. In "young" the dark
// sensors' own readings are within reach of their estimates, and in "old" they are not.
// The processor time includes the fits and surveys that run in the background.
// In a profile, pprof's -tagfocus young or -tagfocus old leaves out the preparation.
func BenchmarkDrain(b *testing.B) {
	const fitSteps, oldSteps = 12, 48 // in which every dark sensor gets its model; and two retrainings
	o := outage{
		B: b, network: sim.New(*benchSensors, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1),
		settings: engine.Defaults("temperature", time.Hour), stored: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	d := o.drive(engine.New(o.settings, o.network.Sensors, o.network.Take(*benchHistory).Readings()))
	defer d.Close()
	o.add(d, o.network.Take(fitSteps))
	for _, gaps := range []struct {
		name  string
		steps int
	}{{"young", imputer.Reach}, {"old", oldSteps}} {
		saved, backlog := o.save(d), o.network.Take(gaps.steps)
		b.Run(gaps.name, func(b *testing.B) {
			o := o
			o.B = b
			o.measure(saved, backlog)
		})
		o.add(d, backlog)
	}
}

func (o outage) drive(e *engine.Engine) *engine.Driver {
	return engine.NewDriver(e, func(context.Context, []storage.Point) error { return nil }, slog.New(slog.DiscardHandler))
}

func (o outage) add(d *engine.Driver, backlog sim.Series) {
	for _, row := range backlog.Rows {
		for i, v := range row.Values {
			if i%*benchDarkEvery == 0 {
				continue
			}
			if err := d.Add(o.Context(), sensor.Reading{Sensor: backlog.Sensors[i].ID, Time: row.Time, Value: v}, o.stored); err != nil {
				o.Fatal(err)
			}
		}
	}
}

func (o outage) save(d *engine.Driver) engine.Opener {
	parts, err := d.Checkpoint(o.Context())
	if err != nil {
		o.Fatal(err)
	}
	saved := map[string][]byte{}
	for _, part := range parts {
		var content bytes.Buffer
		if err := part.Write(&content); err != nil {
			o.Fatal(err)
		}
		saved[part.Name] = content.Bytes()
	}
	return func(name string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(saved[name])), nil }
}

func (o outage) measure(saved engine.Opener, backlog sim.Series) {
	var used time.Duration
	for o.Loop() {
		o.StopTimer()
		e, err := engine.Restore(o.settings, o.network.Sensors, saved)
		if err != nil {
			o.Fatal(err)
		}
		d := o.drive(e)
		o.StartTimer()
		before := o.processorTime()
		pprof.Do(o.Context(), pprof.Labels("part", o.Name()), func(context.Context) { o.add(d, backlog) })
		d.Close()
		used += o.processorTime() - before
	}
	o.ReportMetric(float64(used)/float64(o.N*len(backlog.Rows)*len(backlog.Sensors)), "cpu-ns/point")
}

func (o outage) processorTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		o.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
