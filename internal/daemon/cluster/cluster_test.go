package cluster

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, js jetstream.JetStream) *Member {
	t.Helper()
	whole := func(context.Context, string) (time.Time, error) { return time.Time{}, nil }
	m, err := Join(t.Context(), js, Options{Name: "test", Replicas: 1, Lease: 2 * time.Second, WriteTimeout: time.Hour, Dropped: whole}, slog.New(slog.DiscardHandler))
	check(t, err)
	return m
}

var air = Shard{"lucht. ö", 0, 1}

// claimed starts a term as if the member had just taken the lease.
func claimed(t *testing.T, m *Member) *Checkpoints {
	t.Helper()
	l, c := &lease{member: m, shard: air, log: m.log}, m.checkpoints(air.key(), seedKey(air.Network))
	l.renewed.Store(new(time.Now()))
	_, err := l.claim(t.Context(), c)
	check(t, err)
	return c
}

func part(name string, revision uint64, text string) storage.Part {
	return storage.Part{Name: name, Revision: revision, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func content(t *testing.T, c *Checkpoints, names ...string) string {
	t.Helper()
	check(t, c.Load(t.Context()))
	var all strings.Builder
	for _, name := range names {
		r, err := c.Open(name)
		check(t, err)
		_, err = io.Copy(&all, r)
		check(t, err)
	}
	return all.String()
}

func TestAnEarlierOwnerCannotOverwriteItsSuccessor(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	old := claimed(t, join(t, js))
	if err := old.Load(t.Context()); !errors.Is(err, storage.ErrNoCheckpoint) {
		t.Fatal(err)
	}
	check(t, old.Save(t.Context(), []storage.Part{part("a", 0, "1"), part("b", 1, "b")}))

	next := claimed(t, join(t, js))
	if err := old.Save(t.Context(), []storage.Part{part("a", 0, "stale")}); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("before its successor has saved: %v", err)
	}
	if got := content(t, next, "a", "b"); got != "1b" {
		t.Errorf("the successor finds %q", got)
	}
	check(t, next.Save(t.Context(), []storage.Part{part("a", 0, "2"), part("b", 1, "not written again")}))
	if err := old.Save(t.Context(), []storage.Part{part("a", 0, "stale")}); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("after: %v", err)
	}
	check(t, old.sweep(t.Context(), nil))
	if got := content(t, claimed(t, join(t, js)), "a", "b"); got != "2b" {
		t.Errorf("the third finds %q", got)
	}
}

func TestOldPartsLeaveNoTraceUnlessATakeoverNeedsThem(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	m := join(t, js)
	check(t, claimed(t, m).Save(t.Context(), []storage.Part{part("a", 0, "earlier")}))
	c := claimed(t, m)
	for range 5 {
		check(t, c.Save(t.Context(), []storage.Part{part("a", 0, "later")}))
	}
	stream, err := js.Stream(t.Context(), "OBJ_test_checkpoints")
	check(t, err)
	if got := stream.CachedInfo().State.Msgs; got != 8 {
		t.Errorf("%d messages, want a chunk and a description for the part and the manifest of two checkpoints", got)
	}

	c.handOver(t.Context())
	(&lease{member: m, shard: air, log: m.log}).reportLateWrite(t.Context(), 1)
	if got := content(t, claimed(t, m), "a"); got != "earlier" {
		t.Errorf("after the report of a late write, the shard goes on from %q", got)
	}
}

func TestATakeoverIsRepairedOnceWhenItIsDue(t *testing.T) {
	now := time.Unix(1e9, 0)
	r, repairs := record{Term: 4, Manifest: "old", Writing: true}.nextTerm(now, time.Time{}, time.Minute, 0)
	if repairs || !r.nextRepair().Equal(now.Add(time.Minute)) {
		t.Fatalf("%+v", r)
	}
	for _, want := range []string{"old", "new"} {
		now = now.Add(time.Hour)
		r = r.saved("new", now, now)
		r.Writing = false
		r, _ = r.nextTerm(now, time.Time{}, time.Minute, 0)
		if r.Manifest != want || !r.nextRepair().IsZero() {
			t.Errorf("%+v, want %s", r, want)
		}
	}
	r = r.saved("new", now, now.Add(maxTakeoverAge))
	if len(r.Takeovers) > 0 {
		t.Errorf("%+v", r)
	}
}

func TestARepairNeverCutsAReplayShort(t *testing.T) {
	at := func(hour int) time.Time { return time.Unix(1e9+3600*int64(hour), 0) }
	takeovers := []takeover{{Term: 1, Manifest: "third", Reached: at(3), Due: at(9)}, {Term: 2, Manifest: "second", Reached: at(2), Due: at(9)}}
	for reached, want := range map[int]string{1: "own", 4: "second"} {
		r, repairs := record{Term: 3, Manifest: "own", Reached: at(reached), Takeovers: takeovers}.nextTerm(at(10), time.Time{}, time.Minute, 0)
		if r.Manifest != want || !repairs || !r.nextRepair().IsZero() {
			t.Errorf("from hour %d: %+v, want %s", reached, r, want)
		}
	}
}

func TestNoRepairGoesBackPastWhatTheStreamHasDropped(t *testing.T) {
	at := func(hour int) time.Time { return time.Unix(1e9+3600*int64(hour), 0) }
	before := record{Term: 2, Manifest: "own", Reached: at(4), Takeovers: []takeover{{Term: 1, Manifest: "earlier", Reached: at(2), Due: at(9)}}}
	for dropped, want := range map[int]string{2: "earlier", 3: "own"} {
		r, repairs := before.nextTerm(at(10), at(dropped), time.Minute, 1)
		if r.Manifest != want || repairs != (want == "earlier") || !r.nextRepair().IsZero() {
			t.Errorf("dropped through hour %d: %+v, want %s", dropped, r, want)
		}
	}
}

func TestARepairThatSavesNothingCallsForNoOther(t *testing.T) {
	m := join(t, testserver.JetStream(t, testserver.StartNATS(t).URL))
	m.options.WriteTimeout = 0
	check(t, claimed(t, m).Save(t.Context(), []storage.Part{part("a", 0, "earlier")}))
	l, terms := m.take(t.Context(), air), 0
	check(t, l.hold(t.Context(), func(_ context.Context, term *Term) error {
		terms++
		if term.record.nextRepair().IsZero() || terms > 2 {
			l.giveUp()
		}
		err := term.Write(func(context.Context) error { return nil })
		<-term.Running.Done()
		return err
	}))
	if terms != 2 {
		t.Errorf("%d terms, want the takeover and its repair", terms)
	}
}

func TestAMemberNoticesThatABucketWasDeleted(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	for _, stream := range []string{"KV_test_leases", "KV_test_records", "OBJ_test_checkpoints"} {
		m := join(t, js)
		check(t, js.DeleteStream(t.Context(), stream))
		for _, state := range []string{"missing", "made anew"} {
			if _, err := m.count(t.Context(), []Shard{air}); !errors.Is(err, ErrBucketGone) {
				t.Errorf("%s is %s: %v", stream, state, err)
			}
			join(t, js)
		}
	}
}

func TestADeletedBucketEndsALoad(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	m := join(t, js)
	check(t, claimed(t, m).Save(t.Context(), []storage.Part{part("a", 0, "1")}))
	err := m.Run(t.Context(), nil, []Shard{air}, func(ctx context.Context, term *Term) error {
		return errors.Join(js.DeleteStream(ctx, "OBJ_test_checkpoints"), term.Load(ctx))
	})
	if !errors.Is(err, ErrBucketGone) || errors.Is(err, storage.ErrDamaged) {
		t.Error(err)
	}
}

func TestAnEarlierOwnerCannotWriteToABucketMadeAnew(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	old := claimed(t, join(t, js))
	check(t, old.Save(t.Context(), nil))
	check(t, js.DeleteStream(t.Context(), "KV_test_records"))
	claimed(t, join(t, js))
	for range 2 {
		if err := old.Save(t.Context(), nil); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("in the same term as its successor: %v", err)
		}
	}
}

func TestNoShardIsLeftToAMemberThatWouldNotTakeIt(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	_, err := join(t, js).count(t.Context(), []Shard{air})
	check(t, err)
	if c, err := join(t, js).count(t.Context(), []Shard{{air.Network, 0, 2}, {air.Network, 1, 2}}); err != nil || len(c.loads) != 1 {
		t.Errorf("%v: %v", c.loads, err)
	}
}

func TestAMemberKnowsTheHoldersUntilItsCountIsALeaseOld(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	holder, other, free := join(t, js), join(t, js), Shard{"rain", 0, 1}
	if got := other.Holders(); got != nil {
		t.Errorf("before a count: %v", got)
	}
	holder.take(t.Context(), air)
	_, err := other.count(t.Context(), []Shard{air, free})
	check(t, err)
	if got := other.Holders(); len(got) != 2 || got[air] != holder.ID || got[free] != "" {
		t.Errorf("holders: %v", got)
	}
	testserver.Eventually(t, "the count is too old", func() bool { return other.Holders() == nil })
}

func TestAMissingPartIsDamage(t *testing.T) {
	m := join(t, testserver.JetStream(t, testserver.StartNATS(t).URL))
	c := claimed(t, m)
	check(t, c.Save(t.Context(), []storage.Part{part("a", 0, "1")}))
	name := c.parts["a"].Object
	if m.lacks(t.Context(), name) {
		t.Error("a part that is there is taken for missing")
	}
	stream, err := m.js.Stream(t.Context(), "OBJ_test_checkpoints")
	check(t, err)
	object, err := m.objects.GetInfo(t.Context(), name)
	check(t, err)
	check(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("$O.test_checkpoints.C."+object.NUID)))
	if !m.lacks(t.Context(), name) {
		t.Error("a part without its chunks is taken for whole")
	}
	check(t, m.remove(t.Context(), []string{name}))
	check(t, c.Load(t.Context()))
	if _, err := c.Open("a"); !errors.Is(err, storage.ErrDamaged) {
		t.Error(err)
	}
}

func TestASeedServesUntilEveryShardHasSaved(t *testing.T) {
	m := join(t, testserver.JetStream(t, testserver.StartNATS(t).URL))
	parts := []storage.Part{part("a", 1, "seed")}
	expect := func(what string, want bool) func(bool, error) {
		return func(got bool, err error) {
			if got != want || err != nil {
				t.Fatalf("%s: %v, %v", what, got, err)
			}
		}
	}
	expect("saving the seed", true)(m.SaveSeed(t.Context(), air.Network, 1, parts))
	c := claimed(t, m)
	expect("deleting the seed early", false)(m.DeleteSeed(t.Context(), air.Network, 1))
	content(t, c, "a")
	check(t, c.Save(t.Context(), parts))
	expect("deleting the seed", true)(m.DeleteSeed(t.Context(), air.Network, 1))
	expect("saving the seed late", false)(m.SaveSeed(t.Context(), air.Network, 1, parts))
	if all, _ := m.objects.List(t.Context()); len(all) != 2 || content(t, claimed(t, m), "a") != "seed" {
		t.Errorf("%d objects", len(all))
	}
}

func TestShardsSpreadOutAndNeverHaveTwoOwners(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartNATS(t).URL)
	var shards []Shard
	for i := range 4 {
		shards = append(shards, Shard{"air", i, 4})
	}
	var mu sync.Mutex
	owners := map[Shard]int{}
	start := func(n int) (stop func()) {
		m, stopping, stopped := join(t, js), make(chan struct{}), make(chan error)
		go func() {
			stopped <- m.Run(context.WithoutCancel(t.Context()), stopping, shards, func(_ context.Context, term *Term) error {
				mu.Lock()
				if other, taken := owners[term.Shard]; taken {
					t.Errorf("%v is served by %d and %d", term.Shard, other, n)
				}
				owners[term.Shard] = n
				mu.Unlock()
				<-term.Running.Done()
				mu.Lock()
				defer mu.Unlock()
				delete(owners, term.Shard)
				return nil
			})
		}()
		return func() { close(stopping); check(t, <-stopped) }
	}
	await := func(want ...int) {
		t.Helper()
		testserver.Eventually(t, "the loads are even", func() bool {
			mu.Lock()
			defer mu.Unlock()
			loads := make([]int, 3)
			for _, n := range owners {
				loads[n]++
			}
			return slices.Equal(slices.Sorted(slices.Values(loads)), want)
		})
	}
	first := start(0)
	await(0, 0, 4)
	defer start(1)()
	await(0, 2, 2)
	defer start(2)()
	await(1, 1, 2)
	first()
	await(0, 2, 2)

	if _, err := join(t, js).count(t.Context(), []Shard{{"air", 0, 1}}); err == nil || !strings.Contains(err.Error(), "another number of shards") {
		t.Errorf("with another count: %v", err)
	}
}

func TestALayoutIsEvenAndLasting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		count := 1 + rng.IntN(9)
		sensors := sim.New(count+rng.IntN(200), time.Time{}, time.Hour, rng.Uint64()).Sensors
		l, owned := NewLayout(sensors, count), 0
		for shard := range count {
			part := l.Sensors(sensors, shard, 3)
			own := len(slices.DeleteFunc(slices.Clone(part), func(s sensor.Sensor) bool { return s.Foreign }))
			owned += own
			if own < len(sensors)/count || own > len(sensors)/count+1 || count > 1 && len(sensors) > 100 && len(part) > len(sensors)*3/4 {
				t.Errorf("shard %d of %d has %d of %d sensors, and reads %d", shard, count, own, len(sensors), len(part))
			}
		}
		if owned != len(sensors) {
			t.Errorf("%d of %d sensors have an owner", owned, len(sensors))
		}
	}

	m, sensors := join(t, testserver.JetStream(t, testserver.StartNATS(t).URL)), sim.New(50, time.Time{}, time.Hour, 1).Sensors
	first, err := m.Layout(t.Context(), "air", sensors[:20], 3)
	check(t, err)
	if later, err := m.Layout(t.Context(), "air", sensors, 3); err != nil || !slices.Equal(later, first) {
		t.Errorf("%v became %v: %v", first, later, err)
	}
	if together := make([]sensor.Sensor, 5); len(NewLayout(together, 4).Sensors(together, 3, 2)) != 5 {
		t.Error("sensors at one place are not in one shard")
	}
}

func TestBucketsInAnAccountThatRequiresMaxBytes(t *testing.T) {
	js := testserver.JetStream(t, testserver.StartLimitedNATS(t).URL)
	o, log := Options{Name: "test", Replicas: 1, Lease: time.Minute}, slog.New(slog.DiscardHandler)
	if _, err := Join(t.Context(), js, o, log); err == nil || !strings.Contains(err.Error(), "nats.max_bytes") {
		t.Errorf("without a limit: %v", err)
	}
	o.MaxBytes = 1 << 26
	_, err := Join(t.Context(), js, o, log)
	check(t, err)
	join(t, js) // with another length of lease, which changes that bucket
}
