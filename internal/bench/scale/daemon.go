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
	daemon, relay, influxDB *process
	daemonProxy, relayProxy *proxy
}

// A size is that of a simulated network.
type size struct {
	sensors, history int
	darkEvery        int // one sensor in so many is dark
}

func (s size) String() string {
	return fmt.Sprintf("%d sensors, %d steps of history, one in %d dark", s.sensors, s.history, s.darkEvery)
}

// newComparison starts the servers for a network, and returns a function that ends them.
func (b *bench) newComparison(s size) (r *comparison, end func()) {
	nats, db := testserver.StartNATSProcess(b), testserver.StartInfluxDB(b)
	db.Query("CREATE DATABASE relay")
	dir, network := b.writeNetwork(s.sensors, s.history)
	r = &comparison{bench: b, influxDB: &process{bench: b, cmd: db.Command()}, daemonProxy: b.startProxy(db.URL), relayProxy: b.startProxy(db.URL)}
	r.feed = b.newFeed(testserver.JetStream(b, nats.URL), network)
	r.feed.dark = func(i int) bool { return i%s.darkEvery == 0 }
	r.setup = setup{dir: dir, name: "daemon", nats: nats.URL, influxDB: r.daemonProxy.url, bucket: testserver.Bucket}
	return r, func() {
		for _, p := range []*process{r.daemon, r.relay} {
			if p != nil {
				p.kill()
			}
		}
		db.Kill()
		nats.Kill()
	}
}

// joinRelay starts the relay, and lets it catch up. It is for after the first fits, since NATS drops a client that
// is paused for as long as they may take.
func (r *comparison) joinRelay() {
	r.relay = r.startRelay(setup{dir: r.setup.dir, name: "relay", nats: r.setup.nats, influxDB: r.relayProxy.url, bucket: "relay"})
	r.timeRelay()
}

// daemon measures all there is to measure on one network, and returns the seconds of its first start.
func (b *bench) daemon(sensors int) (firstStart float64) {
	s := size{sensors, b.history, usualDarkEvery}
	b.printf("%s", s)
	r, end := b.newComparison(s)
	defer end()
	firstStart = r.firstRun()
	r.joinRelay()
	r.drainNewGaps()
	first := r.daemon.stop()
	r.drain()
	steady, retraining := r.timeSteps(b.steps)
	r.feed.dark = func(i int) bool { return i%usualDarkEvery == 0 || i%30 == 5 }
	_, outage := r.timeSteps(8)
	r.report("steady", steady)
	r.report("retraining", retraining)
	r.report("outage", outage)
	second := r.daemon.stop()
	b.printf("  memory      %.0f MiB at most: %.0f in the first run, %.0f after the restart", max(first, second), first, second)
	return firstStart
}

// firstRun starts a new daemon, and leaves it paused with its models in service. It returns how many seconds that took.
func (r *comparison) firstRun() float64 {
	d := r.startDaemon(r.setup)
	loaded, loading := d.cpu(), d.peak()
	r.feed.publish(1)
	m := d.awaitStep(r.feed.closed)
	surveyed, surveying := time.Now(), d.cpu()
	for steps := 1; steps < 6 || m["fits_pending"] > 0; steps++ {
		r.feed.publish(1)
		m = d.awaitStep(r.feed.closed)
	}
	all := time.Since(d.began).Seconds()
	r.printf("  first run   %.1f s: history %.1f s (%.0f MiB); survey and first step %.1f s (CPU %.1f s); %.0f models %.1f s (CPU %.1f s)",
		all, d.subscribed.Sub(d.began).Seconds(), loading, surveyed.Sub(d.subscribed).Seconds(), surveying-loaded,
		m["models"], time.Since(surveyed).Seconds(), d.cpu()-surveying)
	d.pause()
	r.daemon = d
	return all
}

// drainNewGaps times the steps in which a dark sensor's own readings are within reach, so that its estimates cost more.
func (r *comparison) drainNewGaps() {
	young := r.backlogOf(r.young)
	cpu, began := r.daemon.cpu(), r.daemon.resume()
	r.awaitPoints(young.mostPoints)
	var m map[string]float64
	young.daemon, m = r.timeDaemon(began, cpu)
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
	messages   float64
	mostPoints int // the daemon's earlier points, and one for each message; its estimates come on top
}

func (d drain) String() string {
	return fmt.Sprintf("%.2f of the relay's rate: %.0f and %.0f messages/s, CPU %.1f and %.1f s",
		d.relay.wall/d.daemon.wall, d.messages/d.daemon.wall, d.messages/d.relay.wall, d.daemon.cpu, d.relay.cpu)
}

// backlogOf publishes so many steps, and has the relay drain them.
func (r *comparison) backlogOf(steps int) drain {
	before := r.feed.sent
	r.feed.publish(steps)
	earlier, _ := r.daemonProxy.read()
	r.awaitIdleInfluxDB()
	relay := r.timeRelay()
	r.awaitIdleInfluxDB()
	return drain{stepCosts{relay: relay}, float64(r.feed.sent - before), earlier + r.feed.sent - before}
}

// awaitIdleInfluxDB lets InfluxDB compact what one program has written, so that the other is not slowed by it.
func (r *comparison) awaitIdleInfluxDB() {
	const quiet, mostCPU = 1200 * time.Millisecond, 0.05 // it looks for such work each second
	r.influxDB.await(func() bool {
		before := r.influxDB.cpu()
		time.Sleep(quiet)
		return r.influxDB.cpu()-before < mostCPU
	})
}

// awaitPoints waits until the daemon has stored so many in all. It does not read the metrics, since that costs
// the daemon time, and the relay none.
func (r *comparison) awaitPoints(count int) {
	r.daemon.await(func() bool {
		points, _ := r.daemonProxy.read()
		return points >= count
	})
}

func (r *comparison) drain() {
	d := r.backlogOf(r.backlog)
	r.daemon = r.startDaemon(r.setup)
	cpu := r.daemon.cpu()
	r.awaitPoints(d.mostPoints)
	var m map[string]float64
	d.daemon, m = r.timeDaemon(r.daemon.subscribed, cpu)
	restart := r.daemon.subscribed.Sub(r.daemon.began).Seconds()
	r.printf("  drain       %s, %.0f fits; %.2f with the restart's %.1f s", d, m["fits_total"], d.relay.wall/(d.daemon.wall+restart), restart)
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
		earlier, _ := r.daemonProxy.read()
		cpu, began := r.daemon.cpu(), r.daemon.resume()
		r.awaitPoints(earlier + len(r.feed.network.Sensors)*3/4)
		var m map[string]float64
		l.daemon, m = r.timeDaemon(began, cpu)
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

// report prints what some steps cost, and returns the daemon's median time and mean CPU time.
func (r *comparison) report(name string, steps []stepCosts) cost {
	if len(steps) == 0 {
		r.printf("  %-11s no such step", name)
		return cost{}
	}
	var daemon, relay []float64
	var daemonCPU, relayCPU float64
	for _, l := range steps {
		daemon, relay = append(daemon, l.daemon.wall), append(relay, l.relay.wall)
		daemonCPU, relayCPU = daemonCPU+l.daemon.cpu/float64(len(steps)), relayCPU+l.relay.cpu/float64(len(steps))
	}
	d, bare := stats.Median(daemon), stats.Median(relay)
	r.printf("  %-11s step %.2f times the relay's, worst %.2f: %.0f and %.0f ms, CPU %.0f and %.0f ms, %d steps",
		name, d/bare, slices.Max(daemon)/bare, 1000*d, 1000*bare, 1000*daemonCPU, 1000*relayCPU, len(steps))
	return cost{d, daemonCPU}
}
