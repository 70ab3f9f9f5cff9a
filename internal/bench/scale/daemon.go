package main

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/stats"
)

// A comparison is a daemon and the relay on one stream. Only one of them runs at a time, and neither
// while messages are published.
type comparison struct {
	*bench
	feed                    *feed
	setup                   setup // the daemon's
	daemon, relay           *process
	daemonProxy, relayProxy *proxy
}

// A result is what the part growth compares.
type result struct {
	step, cpu float64 // seconds a step, in steady state
	peak      float64 // MiB
}

func (b *bench) growth() {
	small, large := b.daemon(b.sensors/10), b.daemon(b.sensors)
	b.printf("growth from %d to %d sensors (each at most 12)", b.sensors/10, b.sensors)
	b.printf("  time per step %.1f, CPU per step %.1f, memory %.1f", large.step/small.step, large.cpu/small.cpu, large.peak/small.peak)
}

func (b *bench) daemon(sensors int) result {
	b.printf("%d sensors, %d steps of history, a tenth dark", sensors, b.history)
	nats, db := testserver.StartNATSProcess(b), testserver.StartInfluxDB(b)
	defer nats.Kill()
	defer db.Kill()
	db.Query("CREATE DATABASE relay")
	dir, network := b.writeNetwork(sensors)

	r := &comparison{bench: b, daemonProxy: b.startProxy(db.URL), relayProxy: b.startProxy(db.URL)}
	r.feed = b.newFeed(testserver.JetStream(b, nats.URL), network)
	r.setup = setup{dir: dir, name: "daemon", nats: nats.URL, influxDB: r.daemonProxy.url, bucket: testserver.Bucket}
	r.firstRun()

	// The relay starts only now, since NATS drops a client that is paused for as long as those fits may take.
	r.relay = b.startRelay(setup{dir: dir, name: "relay", nats: nats.URL, influxDB: r.relayProxy.url, bucket: "relay"})
	defer r.relay.kill()
	r.timeRelay()
	r.drainNewGaps()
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
	b.printf("  memory      %.0f MiB at most (limit 1536): %.0f in the first run, %.0f after the restart", res.peak, first, second)
	return res
}

// firstRun starts a new daemon, and leaves it paused with its models in service.
func (r *comparison) firstRun() {
	d := r.startDaemon(r.setup)
	loaded, loading := d.cpu(), d.peak()
	r.feed.publish(1)
	m := d.awaitStep(r.feed.closed)
	surveyed, surveying := time.Now(), d.cpu()
	for steps := 1; steps < 6 || m["fits_pending"] > 0; steps++ {
		r.feed.publish(1)
		m = d.awaitStep(r.feed.closed)
	}
	r.printf("  first run   history %.1f s (%.0f MiB); survey and first step %.1f s (CPU %.1f s); %.0f models %.1f s (CPU %.1f s)",
		d.subscribed.Sub(d.began).Seconds(), loading, surveyed.Sub(d.subscribed).Seconds(), surveying-loaded,
		m["models"], time.Since(surveyed).Seconds(), d.cpu()-surveying)
	d.pause()
	r.daemon = d
}

// drainNewGaps times the steps in which a dark sensor's own readings are within reach, so that its estimates cost more.
func (r *comparison) drainNewGaps() {
	young := r.backlogOf(r.young)
	cpu := r.daemon.cpu()
	var m map[string]float64
	young.daemon, m = r.timeDaemon(r.daemon.resume(), cpu)
	r.printf("  young gaps  %s, %.0f fits so far", young, m["fits_total"])
}

// A cost is in seconds.
type cost struct{ wall, cpu float64 }

// timeRelay lets the relay store all that has been published.
func (r *comparison) timeRelay() cost {
	cpu, began := r.relay.cpu(), r.relay.resume()
	defer r.relay.pause()
	var last time.Time
	r.relay.await(func() bool {
		var points int
		points, last = r.relayProxy.read()
		return points >= r.feed.sent
	})
	return cost{last.Sub(began).Seconds(), r.relay.cpu() - cpu}
}

// timeDaemon waits until the daemon has done the same, and returns what that cost since a time and a count of CPU.
func (r *comparison) timeDaemon(began time.Time, cpu float64) (cost, map[string]float64) {
	m := r.daemon.awaitStep(r.feed.closed)
	_, last := r.daemonProxy.read()
	return cost{last.Sub(began).Seconds(), r.daemon.cpu() - cpu}, m
}

// A drain is what a backlog cost each of the two.
type drain struct {
	stepCosts
	messages float64
}

func (d drain) String() string {
	return fmt.Sprintf("%.2f of the relay's rate: %.0f and %.0f messages/s, CPU %.1f and %.1f s",
		d.relay.wall/d.daemon.wall, d.messages/d.daemon.wall, d.messages/d.relay.wall, d.daemon.cpu, d.relay.cpu)
}

// backlogOf publishes so many steps, and has the relay drain them.
func (r *comparison) backlogOf(steps int) drain {
	before := r.feed.sent
	r.feed.publish(steps)
	return drain{stepCosts{relay: r.timeRelay()}, float64(r.feed.sent - before)}
}

func (r *comparison) drain() {
	d := r.backlogOf(r.backlog)
	r.daemon = r.startDaemon(r.setup)
	var m map[string]float64
	d.daemon, m = r.timeDaemon(r.daemon.subscribed, r.daemon.cpu())
	restart := r.daemon.subscribed.Sub(r.daemon.began).Seconds()
	r.printf("  drain       %s (at least 0.7), %.0f fits; %.2f with the restart's %.1f s", d, m["fits_total"], d.relay.wall/(d.daemon.wall+restart), restart)
	r.daemon.await(r.daemon.idle)
}

// A stepCosts is what one step's messages cost each of the two.
type stepCosts struct{ daemon, relay cost }

// timeSteps returns the steps without and with fits in the background. As between real steps, the
// fits are given the time to end. The exception is a survey, which may take one step for every 500
// sensors: half that many steps are sent while it runs.
func (r *comparison) timeSteps(steps int) (quiet, busy []stepCosts) {
	var stepsDuringSurvey int
	var running bool // whether fits were left running
	for range steps {
		r.daemon.pause()
		r.feed.publish(1)
		l := stepCosts{relay: r.timeRelay()}
		cpu := r.daemon.cpu()
		var m map[string]float64
		l.daemon, m = r.timeDaemon(r.daemon.resume(), cpu)
		pending, before := m["fits_pending"], running
		running = pending > 0 && !r.daemon.idle()
		if before || running || pending > 1 {
			busy = append(busy, l)
		} else {
			quiet = append(quiet, l)
		}
		if running && pending == 1 && stepsDuringSurvey < len(r.feed.network.Sensors)/1000 {
			stepsDuringSurvey++
		} else if running {
			r.daemon.await(r.daemon.idle)
			running = false
		}
	}
	return quiet, busy
}

func (r *comparison) report(name string, steps []stepCosts) result {
	if len(steps) == 0 {
		r.printf("  %-11s no such step", name)
		return result{}
	}
	var daemon, relay []float64
	var daemonCPU, relayCPU float64
	for _, l := range steps {
		daemon, relay = append(daemon, l.daemon.wall), append(relay, l.relay.wall)
		daemonCPU, relayCPU = daemonCPU+l.daemon.cpu/float64(len(steps)), relayCPU+l.relay.cpu/float64(len(steps))
	}
	d, bare := stats.Median(daemon), stats.Median(relay)
	r.printf("  %-11s step %.2f times the relay's (at most 3), worst %.2f: %.0f and %.0f ms, CPU %.0f and %.0f ms, %d steps",
		name, d/bare, slices.Max(daemon)/bare, 1000*d, 1000*bare, 1000*daemonCPU, 1000*relayCPU, len(steps))
	return result{step: d, cpu: daemonCPU}
}
