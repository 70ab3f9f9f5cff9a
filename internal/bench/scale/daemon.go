package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

// A race is a daemon and the relay on one stream. Only one of them runs at a time, and neither
// while messages are published.
type race struct {
	*bench
	feed                    *feed
	setup                   setup // the daemon's
	daemon, relay           *process
	daemonMeter, relayMeter *meter
}

// A result is what the part growth compares.
type result struct {
	step, cpu float64 // seconds a step, in steady state
	peak      float64 // MiB
}

func (b *bench) growth() {
	small, large := b.daemon(b.sensors/10), b.daemon(b.sensors)
	b.say("growth from %d to %d sensors (each at most 12)", b.sensors/10, b.sensors)
	b.say("  time per step %.1f, CPU per step %.1f, memory %.1f", large.step/small.step, large.cpu/small.cpu, large.peak/small.peak)
}

func (b *bench) daemon(sensors int) result {
	b.say("%d sensors, %d steps of history, a tenth dark", sensors, b.history)
	nats, db := testserver.StartNATSProcess(b), testserver.StartInfluxDB(b)
	defer nats.Kill()
	defer db.Kill()
	db.Query("CREATE DATABASE relay")
	dir, network := b.TempDir(), simulate(sensors)
	b.write(dir, "sensors.csv", sim.Series{Sensors: network.Sensors}.SensorsCSV())
	b.writeHistory(filepath.Join(dir, "history.csv"), network, b.history)

	r := &race{bench: b, daemonMeter: b.startMeter(db.URL), relayMeter: b.startMeter(db.URL)}
	r.feed = b.newFeed(testserver.JetStream(b, nats.URL), network)
	r.setup = setup{dir: dir, name: "daemon", nats: nats.URL, influxDB: r.daemonMeter.url, bucket: testserver.Bucket}
	r.firstRun()

	// The relay starts only now, since NATS drops a client that is frozen for as long as those fits may take.
	r.relay = b.startRelay(setup{dir: dir, name: "relay", nats: nats.URL, influxDB: r.relayMeter.url, bucket: "relay"})
	defer r.relay.kill()
	r.timeRelay()
	r.drainYoungGaps()
	first := r.daemon.stop()
	r.drain()
	steady, retraining := r.timeSteps(b.steps)
	r.feed.dark = func(i int) bool { return i%10 == 0 || i%30 == 5 }
	_, outage := r.timeSteps(8)
	res := r.report("steady", steady)
	r.report("retraining", retraining)
	r.report("outage", outage)
	second := r.daemon.stop()
	res.peak = max(first, second)
	b.say("  memory      %.0f MiB at most (limit 1536): %.0f in the first run, %.0f after the restart", res.peak, first, second)
	return res
}

// firstRun starts a new daemon, and leaves it frozen with its models in service.
func (r *race) firstRun() {
	d := r.startDaemon(r.setup)
	loaded, loading := d.cpu(), d.peak()
	r.feed.publish(1)
	m := d.awaitStep(r.feed.closed)
	surveyed, surveying := time.Now(), d.cpu()
	for steps := 1; steps < 6 || m["fits_pending"] > 0; steps++ {
		r.feed.publish(1)
		m = d.awaitStep(r.feed.closed)
	}
	r.say("  first run   history %.1f s (%.0f MiB); survey and first step %.1f s (CPU %.1f s); %.0f models %.1f s (CPU %.1f s)",
		d.subscribed.Sub(d.began).Seconds(), loading, surveyed.Sub(d.subscribed).Seconds(), surveying-loaded,
		m["models"], time.Since(surveyed).Seconds(), d.cpu()-surveying)
	d.freeze()
	r.daemon = d
}

// drainYoungGaps times the steps in which a dark sensor's own readings are within reach, so that its estimates cost more.
func (r *race) drainYoungGaps() {
	young := r.backlogOf(r.young)
	cpu := r.daemon.cpu()
	var m map[string]float64
	young.daemon, m = r.timeDaemon(r.daemon.thaw(), cpu)
	r.say("  young gaps  %s, %.0f fits so far", young, m["fits_total"])
}

// A cost is in seconds.
type cost struct{ wall, cpu float64 }

// timeRelay lets the relay store all that has been published.
func (r *race) timeRelay() cost {
	cpu, began := r.relay.cpu(), r.relay.thaw()
	defer r.relay.freeze()
	var last time.Time
	r.relay.await(func() bool {
		var points int
		points, last = r.relayMeter.read()
		return points >= r.feed.sent
	})
	return cost{last.Sub(began).Seconds(), r.relay.cpu() - cpu}
}

// timeDaemon waits until the daemon has done the same, and returns what that cost since a time and a count of CPU.
func (r *race) timeDaemon(began time.Time, cpu float64) (cost, map[string]float64) {
	m := r.daemon.awaitStep(r.feed.closed)
	_, last := r.daemonMeter.read()
	return cost{last.Sub(began).Seconds(), r.daemon.cpu() - cpu}, m
}

// A drain is what a backlog cost each of the two.
type drain struct {
	lap
	messages float64
}

func (d drain) String() string {
	return fmt.Sprintf("%.2f of the relay's rate: %.0f and %.0f messages/s, CPU %.1f and %.1f s",
		d.relay.wall/d.daemon.wall, d.messages/d.daemon.wall, d.messages/d.relay.wall, d.daemon.cpu, d.relay.cpu)
}

// backlogOf publishes so many steps, and has the relay drain them.
func (r *race) backlogOf(steps int) drain {
	before := r.feed.sent
	r.feed.publish(steps)
	return drain{lap{relay: r.timeRelay()}, float64(r.feed.sent - before)}
}

func (r *race) drain() {
	d := r.backlogOf(r.backlog)
	r.daemon = r.startDaemon(r.setup)
	var m map[string]float64
	d.daemon, m = r.timeDaemon(r.daemon.subscribed, r.daemon.cpu())
	restart := r.daemon.subscribed.Sub(r.daemon.began).Seconds()
	r.say("  drain       %s (at least 0.7), %.0f fits; %.2f with the restart's %.1f s", d, m["fits_total"], d.relay.wall/(d.daemon.wall+restart), restart)
	r.daemon.await(r.daemon.idle)
}

// A lap is what one step's messages cost each of the two.
type lap struct{ daemon, relay cost }

// timeSteps returns the steps without and with fits in the background. As between real steps, the
// fits are given the time to end. A survey is not due for a step to each 500 sensors, so half as
// many steps follow it at once.
func (r *race) timeSteps(steps int) (quiet, busy []lap) {
	var hurried int
	var running bool // whether fits were left running
	for range steps {
		r.daemon.freeze()
		r.feed.publish(1)
		l := lap{relay: r.timeRelay()}
		cpu := r.daemon.cpu()
		var m map[string]float64
		l.daemon, m = r.timeDaemon(r.daemon.thaw(), cpu)
		pending, before := m["fits_pending"], running
		if running = pending > 0 && !r.daemon.idle(); before || running || pending > 1 {
			busy = append(busy, l)
		} else {
			quiet = append(quiet, l)
		}
		if running && pending == 1 && hurried < len(r.feed.network.Sensors)/1000 {
			hurried++
		} else if running {
			r.daemon.await(r.daemon.idle)
			running = false
		}
	}
	return quiet, busy
}

func (r *race) report(name string, laps []lap) result {
	if len(laps) == 0 {
		r.say("  %-11s no such step", name)
		return result{}
	}
	var daemon, relay []float64
	var daemonCPU, relayCPU float64
	for _, l := range laps {
		daemon, relay = append(daemon, l.daemon.wall), append(relay, l.relay.wall)
		daemonCPU, relayCPU = daemonCPU+l.daemon.cpu/float64(len(laps)), relayCPU+l.relay.cpu/float64(len(laps))
	}
	d, bare := median(daemon), median(relay)
	r.say("  %-11s step %.2f times the relay's (at most 3), worst %.2f: %.0f and %.0f ms, CPU %.0f and %.0f ms, %d steps",
		name, d/bare, slices.Max(daemon)/bare, 1000*d, 1000*bare, 1000*daemonCPU, 1000*relayCPU, len(laps))
	return result{step: d, cpu: daemonCPU}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
