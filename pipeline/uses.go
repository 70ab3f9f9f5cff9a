package pipeline

import (
	"context"
	"iter"
	"slices"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/sensor"
)

// bind sees that one stream holds the subjects of a network and of those that it uses.
func (d *daemon) bind(ctx context.Context, n *config.Network) error {
	own, err := d.broker.Bind(ctx, n.Subjects)
	if err != nil {
		return err
	}
	for _, used := range n.Used {
		other, err := d.broker.Bind(ctx, used.Subjects)
		if err != nil {
			return err
		}
		if a, b := own.CachedInfo().Config.Name, other.CachedInfo().Config.Name; a != b {
			return retry.Fatalf("%s uses %s, but its subjects are in stream %s and those of %[2]s in stream %[4]s; they must be in one, which gives their messages an order",
				n.Settings.Name, used.Settings.Name, a, b)
		}
	}
	return nil
}

// checkReadable returns nil if a reloaded network can read the networks that it uses.
func (d *daemon) checkReadable(next config.Network) error {
	if len(next.Used) == 0 {
		return nil
	}
	err := d.bind(d.running, &next)
	if retry.IsFatal(err) { // any other failure is for the network's loop to wait out
		d.log.Error("not reloaded; the network's old configuration stays in effect", "network", next.Settings.Name, "error", err)
		return err
	}
	return nil
}

// usesOnlyRunning reports whether each network that next uses is running, with the same subjects.
func usesOnlyRunning(running *Config, next config.Network) bool {
	return !slices.ContainsFunc(next.Used, func(used config.Used) bool {
		return !slices.ContainsFunc(running.Networks, func(n config.Network) bool {
			return n.Settings.Name == used.Settings.Name && slices.Equal(n.Subjects, used.Subjects)
		})
	})
}

// addUsed gives the engine what a message holds for the used networks, and reports whether the message is
// also this network's own. What they refuse of it is theirs to count.
func (l *loop) addUsed(ctx context.Context, m broker.Message) (own bool, err error) {
	for _, used := range l.share.Used {
		if !used.Receives(m.Subject) {
			continue
		}
		readings, _ := l.feeds[used.Settings.Name].Decode(m.Subject, m.Data, m.Stored)
		for r := range used.Inputs(slices.Values(readings)) {
			if err := l.driver.Add(ctx, r, m.Stored); err != nil {
				return false, err
			}
		}
	}
	return len(l.share.Used) == 0 || l.share.Receives(m.Subject), nil
}

// A usedHistories is an engine, or its driver.
type usedHistories interface {
	NewlyUsed() []string
	LoadNewlyUsed(iter.Seq[sensor.Reading])
}

// loadNewlyUsed gives each quantity that the engine has only now begun to use its first history.
func (l *loop) loadNewlyUsed(ctx context.Context, into usedHistories) error {
	for _, used := range l.share.Used {
		if !slices.Contains(into.NewlyUsed(), used.Settings.Name) {
			continue
		}
		l.checkpoints.saveSoon() // after a crash, InfluxDB would give another
		log := l.network.Log.With("used", used.Settings.Name)
		file, _, problems := used.ReadHistory()
		if problems != nil { // the used network needs its file only at its own first start
			log.Warn("the history file of a used network cannot be read", "error", problems)
		}
		switch {
		case file != nil:
			into.LoadNewlyUsed(used.Inputs(file.Readings()))
			log.Info("first history of a used network read", "from", used.History)
		case l.daemon.influx == nil:
			log.Info("no first history of a used network; learning it while running")
		default:
			if err := l.awaitUsedHistory(ctx, used, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitUsedHistory is [loop.awaitStoredHistory] for a used network.
func (l *loop) awaitUsedHistory(ctx context.Context, used config.Used, into usedHistories) error {
	db, s, log, tracker := l.daemon.influx, l.share.Settings, l.network.Log.With("used", used.Settings.Name), l.network.Status
	read := func() (failure error) {
		into.LoadNewlyUsed(used.Inputs(func(yield func(sensor.Reading) bool) {
			for p, err := range db.Measured(ctx, s.Grid, s.HistorySteps, used.Settings.Name) {
				failure = err
				if err != nil || !yield(sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value}) {
					return
				}
			}
		}))
		return failure
	}
	tracker.Raise(status.AwaitingHistory, "that of "+used.Settings.Name+" is being read from InfluxDB")
	defer tracker.Clear(status.AwaitingHistory)
	return l.retrier.Do(ctx, "reading the first history of a used network", func(ctx context.Context) error {
		switch refused, err := db.TryReading(ctx, read); {
		case refused:
			log.Warn("no first history of a used network; learning it while running", "error", err)
			tracker.Raise(status.NoHistory, err.Error())
		case err != nil:
			tracker.Raise(status.AwaitingHistory, err.Error())
			return err
		default:
			log.Info("first history of a used network read", "from", "InfluxDB")
		}
		return nil
	})
}
