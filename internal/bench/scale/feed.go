package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/window"
)

const (
	networkName = "temperature"
	subject     = "sensors.temperature.reading"
	lastSubject = "sensors.temperature.last" // of a burst

	usualDarkEvery = 10 // one sensor in so many is dark
)

func simulate(sensors int) *sim.Network {
	return sim.New(sensors, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1)
}

// writeNetwork simulates a network, and writes its sensors.csv and history.csv to a new folder.
// The history is written a few steps at a time, to save memory.
func (b *bench) writeNetwork(sensors, history int) (dir string, n *sim.Network) {
	const stepsPerWrite = 100
	dir, n = b.TempDir(), simulate(sensors)
	b.write(dir, "sensors.csv", sim.Series{Sensors: n.Sensors}.SensorsCSV())
	file, err := os.Create(filepath.Join(dir, "history.csv"))
	b.must(err)
	for done := 0; done < history; done += stepsPerWrite {
		text := n.Take(min(stepsPerWrite, history-done)).CSV()
		if done > 0 {
			_, text, _ = bytes.Cut(text, []byte("\n")) // the header
		}
		_, err = file.Write(text)
		b.must(err)
	}
	b.must(file.Close())
	return dir, n
}

// A feed publishes a message for each reading of a network. It keeps a window like the daemon's, so
// that a burst can end with the very message that closes a step: the last write then ends its work.
type feed struct {
	*bench
	js      jetstream.JetStream
	network *sim.Network
	window  *window.Window
	named   bool // whether a subject ends in its sensor's id
	dark    func(sensor int) bool

	row    sim.Row
	next   int       // the sensor whose turn it is in row
	sent   int       // messages
	closed time.Time // the newest step that they close
}

func (b *bench) newFeed(js jetstream.JetStream, n *sim.Network) *feed {
	s := engine.Defaults(networkName, time.Hour)
	w := window.New(window.Config{Grid: s.Grid, Lateness: s.Lateness, Aggregate: s.Aggregate})
	w.SetVoters(slices.Repeat([]bool{true}, len(n.Sensors)))
	return &feed{bench: b, js: js, network: n, window: w, dark: func(i int) bool { return i%usualDarkEvery == 0 }}
}

// publish returns when the stream holds the messages that close so many more steps.
func (f *feed) publish(steps int) {
	const unconfirmed = 2000 // messages that may be on their way
	for stored := time.Now(); steps > 0; f.next++ {
		if f.next == len(f.row.Values) {
			f.row, f.next = f.network.Next(), 0
		}
		if f.dark(f.next) {
			continue
		}
		value := f.row.Values[f.next]
		_, err := f.window.Add(f.next, f.row.Time, value, stored)
		f.must(err)
		for step, ok := f.window.Close(); ok; step, ok = f.window.Close() {
			steps, f.closed = steps-1, window.Grid{Step: time.Hour}.Start(step.Index)
		}
		data := fmt.Appendf(nil, `{"sensor":%q,"time":%q,"value":%v}`, f.network.Sensors[f.next].ID, f.row.Time.Format(time.RFC3339), value)
		subject, lastSubject := subject, lastSubject
		if f.named {
			subject = "sensors.temperature." + f.network.Sensors[f.next].ID
			lastSubject = subject
		}
		f.sent++
		switch {
		case steps <= 0:
			_, err = f.js.Publish(f.Context(), lastSubject, data)
		case f.sent%unconfirmed == 0:
			_, err = f.js.Publish(f.Context(), subject, data)
		default:
			err = f.js.Conn().Publish(subject, data)
		}
		f.must(err)
	}
}
