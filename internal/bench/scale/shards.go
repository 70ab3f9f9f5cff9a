package main

import (
	"fmt"
	"sync"
	"time"

	"ekmcd/internal/dev/testserver"
)

// shards measures what a daemon takes for one shard of the network, as that is cut finer.
func (b *bench) shards() {
	b.printf("%d sensors in shards, one to a daemon: the mean of the daemons", b.sensors)
	dir, _ := b.writeNetwork(b.sensors, b.history)
	for _, count := range b.shardCounts {
		b.cluster(dir, count)
	}
}

func (b *bench) cluster(dir string, count int) {
	nats, db, network := testserver.StartNATSProcess(b), testserver.StartInfluxDB(b), simulate(b.sensors)
	defer nats.Kill()
	defer db.Kill()
	for range b.history {
		network.Next()
	}
	daemons := make([]*process, count)
	var starting sync.WaitGroup
	for i := range daemons {
		s := setup{
			dir: dir, name: fmt.Sprint("daemon", count, i), nats: nats.URL, influxDB: db.URL, bucket: testserver.Bucket,
			// They all read the history first, so a long lease has them meet before any takes a shard.
			top: fmt.Sprintf("[cluster]\nshards = %d\nlease = %q", count, b.lease), network: "sensor_token = 3",
		}
		path, http := b.configure(s)
		starting.Go(func() { daemons[i] = b.startConfigured(path, http) })
	}
	starting.Wait()

	f := b.newFeed(testserver.JetStream(b, nats.URL), network)
	f.named = true
	mean := func(of func(*process) float64) (sum float64) {
		for _, d := range daemons {
			sum += of(d)
		}
		return sum / float64(count)
	}
	// A shard's own sensors close its steps, so it may be one behind the whole network.
	run := func(steps int) (messages, cpu float64) {
		f.publish(steps)
		messages = mean(func(d *process) float64 { return d.awaitStep(f.closed.Add(-time.Hour))["messages_total"] })
		for _, d := range daemons {
			d.await(d.idle)
		}
		return messages, mean((*process).cpu)
	}
	firstMessages, first := run(8 + b.young)
	messages, cpu := run(b.backlog)
	for _, d := range daemons {
		if sensors := int(d.metrics()["sensors"]); sensors < b.sensors/count || sensors > b.sensors/count+1 {
			b.Fatalf("a daemon of %d serves %d sensors", count, sensors)
		}
	}
	b.printf("  %d: reads %.0f messages a step, CPU %.0f ms a step; %.0f MiB resident, %.0f at most; first run %.1f s of CPU",
		count, (messages-firstMessages)/float64(b.backlog), 1000*(cpu-first)/float64(b.backlog),
		mean(func(d *process) float64 { return d.memory("VmRSS:") }), mean((*process).peak), first)
	for _, d := range daemons {
		d.kill()
	}
}
