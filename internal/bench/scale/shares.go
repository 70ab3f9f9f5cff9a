package main

import (
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

// shares counts the messages that NATS sends to each shard, as the network is cut finer. It runs
// only the shards' readers, in this process with the server, so it is quick even for the largest network.
func (b *bench) shares() {
	dir, network, nats := b.TempDir(), simulate(b.sensors), testserver.StartNATS(b)
	defer nats.Stop()
	b.write(dir, "sensors.csv", sim.Series{Sensors: network.Sensors}.SensorsCSV())
	b.write(dir, "history.csv", nil)
	path, _ := b.configure(setup{
		dir: dir, name: "shares", nats: nats.URL, top: "[cluster]", network: "sensor_token = 3",
		influxDB: "http://127.0.0.1:1", bucket: testserver.Bucket, // never contacted
	})
	c, err := config.Load(path)
	b.must(err)
	from, err := broker.Dial(c.NATS, slog.New(slog.DiscardHandler))
	b.must(err)
	defer from.Close()
	n := c.Networks[0]
	_, err = from.Bind(b.Context(), n.Subjects)
	b.must(err)
	f := b.newFeed(testserver.JetStream(b, nats.URL), network)
	f.named = true
	f.publish(b.steps)

	b.printf("%d sensors, %d messages: what a shard is sent, and the CPU time of NATS and the shard's reader", b.sensors, f.sent)
	self := &process{bench: b, cmd: &exec.Cmd{Process: &os.Process{Pid: os.Getpid()}}}
	for count := 1; count <= 32; count *= 2 {
		layout := cluster.NewLayout(n.Sensors, count)
		var shares []float64
		var subscribing, reading float64
		for shard := range count {
			reader := from.NewReader(n.Subjects, broker.Position{}, slog.New(slog.DiscardHandler))
			if count > 1 {
				reader.Narrow(b.Context(), n.AllSubjectsOf(layout.Sensors(n.Sensors, shard, c.Cluster.Halo)))
			}
			began := self.cpu()
			b.must(reader.Subscribe(b.Context()))
			subscribed := self.cpu()
			shares = append(shares, 100*float64(b.countMessages(reader))/float64(f.sent))
			subscribing, reading = subscribing+subscribed-began, reading+self.cpu()-subscribed
			reader.Close(b.Context())
		}
		b.printf("  %d: %.1f%% of the messages, %.1f%% at most; %.2f s to subscribe, %.2f s for a million messages in the stream",
			count, stat.Mean(shares, nil), slices.Max(shares), subscribing/float64(count), 1e6*reading/float64(count*f.sent))
	}
}

// countMessages reads until none is waiting.
func (b *bench) countMessages(reader *broker.Reader) (count int) {
	for reader.Pending > 0 {
		for range reader.For(b.Context(), time.Second) {
			count++
			if reader.Pending == 0 {
				break
			}
		}
		b.must(reader.Err)
	}
	return count
}
