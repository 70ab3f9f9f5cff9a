package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
)

var (
	kills    = flag.Int("kills", 4, "how many times TestKillsLoseNothing kills a process")
	killSeed = flag.Uint64("seed", 1, "of the readings, victims and moments of TestKillsLoseNothing")
)

// A round is the steps that are sent around one kill. Each round calls for a retraining.
const round = 12

// A feed is a message for each step.
type feed struct {
	truth    sim.Series
	messages [][]sensor.Reading
	humidity [][]sensor.Reading // for the network damp; may be nil
}

// newFeed has a hidden sensor, and in each round an outage whose readings come late or never, and perhaps a blackout.
func newFeed(rng *rand.Rand, truth sim.Series) feed {
	f := feed{truth: truth, messages: make([][]sensor.Reading, len(truth.Rows))}
	var dark, blackout int
	for step, row := range truth.Rows {
		if step%round == 0 {
			dark, blackout = 1+rng.IntN(len(truth.Sensors)-1), step+1+rng.IntN(3*round)
		}
		for i, v := range row.Values {
			arrival := step
			if step%round != 0 && step == blackout || i == dark && step%round > 3 {
				arrival += 3 + rng.IntN(round)
				if arrival >= len(f.messages) || rng.IntN(4) > 0 {
					continue
				}
			}
			f.messages[arrival] = append(f.messages[arrival], sensor.Reading{Sensor: truth.Sensors[i].ID, Time: row.Time, Value: v})
		}
	}
	return f
}

func (f feed) send(t *testing.T, js jetstream.JetStream, from, to int, pause time.Duration) {
	for step := from; step < to; step++ {
		if f.humidity != nil {
			sendMessage(t, js, "damp", step, f.humidity[step], 0)
		}
		sendMessage(t, js, "air", step, f.messages[step], pause)
	}
}

// sendMessage publishes as a careful gateway does: again, under the same id, until it is acknowledged.
func sendMessage(t *testing.T, js jetstream.JetStream, network string, step int, message []sensor.Reading, pause time.Duration) {
	type payload struct {
		Sensor string    `json:"sensor"`
		Time   time.Time `json:"time"`
		Value  float64   `json:"value"`
	}
	readings := []payload{}
	for _, r := range message {
		readings = append(readings, payload{r.Sensor, r.Time, r.Value})
	}
	data, _ := json.Marshal(readings) // the values are finite
	for acknowledged := false; !acknowledged && t.Context().Err() == nil; time.Sleep(pause) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		_, err := js.Publish(ctx, "sensors."+network+".all", data, jetstream.WithMsgID(network+strconv.Itoa(step)))
		cancel()
		acknowledged = err == nil
	}
}

// checkpointing reports whether the state directory holds a checkpoint that is half written or not yet swept.
func (s *site) checkpointing() bool {
	parts, err := filepath.Glob(filepath.Join(s.dir, "state", "air.checkpoint", "engine.*"))
	check(s.t, err)
	return len(parts) > 1
}

// The long form is in docs/reference/delivery.md.
func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	t.Run("one", func(t *testing.T) { t.Parallel(); testKills(t, false) })
	t.Run("uses", func(t *testing.T) { t.Parallel(); testKills(t, true) })
}

// testKills runs the network air and, if asked to, the network damp. The two then use each other.
func testKills(t *testing.T, withDamp bool) {
	rng, all := rand.New(rand.NewPCG(*killSeed, 0)), hourly(5, 100+*kills*round+1, *killSeed)
	history, truth := all.Split(100)
	pastHumidity, humidity := all.Humidity(*killSeed).Split(100)
	history.Sensors[0].Hidden = true
	f, last := newFeed(rng, truth), len(truth.Rows)-1
	networks := []string{"air"}
	if withDamp {
		networks, f.humidity = append(networks, "damp"), newFeed(rng, humidity).messages
	}
	open := func(s *site, natsURL string) jetstream.JetStream {
		s.addServers(natsURL)
		const keys = "retrain_every = '12h'\nhistory_steps = 100"
		if withDamp {
			s.addNetwork("air", history, keys, "uses = 'damp'")
			s.addNetwork("damp", pastHumidity, keys, "uses = 'air'")
		} else {
			s.addNetwork("air", history, keys)
		}
		s.start()
		return testserver.JetStream(t, natsURL, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	}
	calm, s, server := bareSite(t, time.Hour), bareSite(t, 200*time.Millisecond), testserver.StartNATSProcess(t)
	toCalm, js := open(calm, testserver.StartNATS(t).URL), open(s, server.URL)

	var midCheckpoint int
	killDaemon := func() {
		s.signal(syscall.SIGKILL)
		if s.checkpointing() {
			midCheckpoint++
		}
		s.start()
	}
	faults := []func(){
		killDaemon,
		func() {
			for began := time.Now(); !s.checkpointing() && time.Since(began) < time.Second; {
				time.Sleep(100 * time.Microsecond)
			}
			killDaemon()
		},
		func() { server.Kill(); server.Start() },
		func() { s.influx.Kill(); s.influx.Start() },
	}
	for kill := range *kills {
		if kill%len(faults) == 0 {
			rng.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		first := kill * round
		f.send(t, js, first, first+1, 0)
		if kill > 0 && rng.IntN(3) > 0 { // or else this kill interrupts the recovery from the last
			s.awaitStep(truth.Rows[first-2])
		}
		var sending sync.WaitGroup
		sending.Go(func() { f.send(t, js, first+1, first+round, 25*time.Millisecond) })
		time.Sleep(time.Duration(rng.IntN(300)) * time.Millisecond)
		faults[kill%len(faults)]()
		sending.Wait()
		f.send(t, toCalm, first, first+round, 0)
	}
	f.send(t, js, last, last+1, 0)
	f.send(t, toCalm, last, last+1, 0)

	var measurements []string
	for _, network := range networks {
		s.awaitStepOf(network, truth.Rows[last-2])
		calm.awaitStepOf(network, truth.Rows[last-2])
		measurements = append(measurements, network, network+"_aside")
	}
	for _, measurement := range measurements {
		if diff := cmp.Diff(calm.influx.Points(measurement), s.influx.Points(measurement)); diff != "" {
			t.Errorf("%s (-calm +killed)\n%.5000s", measurement, diff)
		}
	}
	t.Logf("%d kills, %d of them within a checkpoint; points by method: %v", *kills, midCheckpoint, f.checkWhole(s))
}

// checkWhole requires every reading that was sent and an estimate for every other, and counts the methods.
func (f feed) checkWhole(s *site) map[string]int {
	sent := map[sensor.Reading]bool{}
	for _, r := range slices.Concat(f.messages...) {
		sent[r] = true
	}
	methods, sensors := map[string]int{}, len(f.truth.Sensors)
	for n, p := range s.points("air", f.truth) {
		r := sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: f.truth.Rows[n/sensors].Values[n%sensors]}
		if measured := sent[r] && n%sensors != 0; p.Imputed == measured || measured && p.Value != r.Value || math.IsNaN(p.Value) {
			s.t.Errorf("%+v, sent: %v, is stored as %+v", r, sent[r], p)
		}
		methods[p.Method]++
	}
	if methods["ekmc"] == 0 {
		s.t.Error("no model made an estimate")
	}
	return methods
}
